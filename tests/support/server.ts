import { request } from 'node:http';
import { eventually } from './processes.ts';
import { project } from './project.ts';

export const TOKEN = 'test-administrator-token';

/** Starts `millrace serve` on a free port of loopback, in a folder from `project` or in a new one with these files. */
export async function serve(folderOrFiles = {}, { env = {}, args = [] } = {}) {
  const folder = folderOrFiles.millrace ? folderOrFiles : project({ 'millrace.yaml': '{}', ...folderOrFiles });
  const process = folder.start(['serve', '--port', '0', ...args], { env: { MILLRACE_TOKEN: TOKEN, ...env } });
  await eventually(() => process.output().includes('is serving') || process.child.exitCode !== null);
  const url = /.*(?: at|listens on) (http[^\s)]+)/.exec(process.output())?.[1];
  if (!url) throw new Error(process.output());

  /** Resolves as soon as the headers have come. Unlike fetch, it sends the path and Host as they are given. */
  function open(method, path, body, headers = {}) {
    const all = Object.entries({ authorization: `Bearer ${TOKEN}`, ...headers }).filter(([, value]) => value);
    const options = { method, path: path.startsWith('/') ? path : `/api/v1/${path}`, headers: Object.fromEntries(all) };
    return new Promise((resolve, reject) => {
      const sent = request(url, { ...options, agent: false }, (reply) => {
        const opened = { status: reply.statusCode, headers: reply.headers, text: '', close: () => sent.destroy() };
        reply.setEncoding('utf8').on('data', (text) => {
          opened.text += text;
        });
        opened.ended = new Promise((ended) => reply.on('error', () => undefined).on('close', ended));
        resolve(opened);
      });
      sent.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
  }

  async function call(...args) {
    const reply = await open(...args);
    await reply.ended;
    return { ...reply, json: reply.headers['content-type']?.includes('json') ? JSON.parse(reply.text) : undefined };
  }

  const get = async (path) => (await call('GET', path)).json;
  async function run(workflow, body = {}) {
    const { json, status } = await call('POST', `workflows/${workflow}/runs`, body);
    if (status !== 200) throw new Error(json.error);
    return json.id;
  }
  const ended = (id) =>
    eventually(async () => {
      const document = await get(`runs/${id}`);
      return document.endedAt && document;
    });
  const runs = async (query = '') => (await get(`runs?limit=1000&${query}`)).runs;
  async function kill(signal = 'SIGKILL') {
    process.child.kill(signal);
    return process.ended;
  }
  const link = /(http\S+code=\S+)/.exec(process.output())?.[1];
  return { folder, url, link, output: process.output, open, call, get, run, ended, runs, kill };
}
