import { spawn } from 'node:child_process';
import { on, once } from 'node:events';

export const TOKEN = 'benchmark-token';

/** Starts a program that prints its address once it is ready. */
export async function startServer(folder: string, [program, ...args]: string[]) {
  const began = performance.now();
  const env = { ...process.env, MILLRACE_TOKEN: TOKEN, HOOK: TOKEN };
  const child = spawn(program, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'inherit'] });
  let url = '';
  for await (const [text] of on(child.stdout, 'data', { signal: AbortSignal.timeout(30_000) })) {
    url = / at (http\S+)/.exec(String(text))?.[1] ?? '';
    if (url) break;
  }
  const kill = () => child.kill();
  process.on('exit', kill);
  child.on('close', () => process.off('exit', kill));
  const seconds = (performance.now() - began) / 1000;
  const call = async (path: string, method = 'GET') => {
    const reply = await fetch(`${url}/api/v1/${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  };
  return { url, seconds, call, pid: child.pid, stop: () => child.kill() && once(child, 'close') };
}
