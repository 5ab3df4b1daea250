import { readFileSync, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { Failure } from '../common/failure.ts';
import { isWebUrl } from '../connectors/http/address.ts';
import { type HttpReply, ReplyTooLarge, sendRequest } from '../connectors/http/client.ts';
import { dataPath } from '../connectors/local/project-path.ts';
import { writeWhole } from '../connectors/local/write-whole.ts';
import { bareName } from '../definition/language-fields.ts';
import { renderUrl } from '../language/render.ts';
import type { Value } from '../language/value.ts';
import type { HttpOptions } from './http.ts';
import { bodyOf, pairsOf } from './http-body.ts';
import { excerptOf, pick, textOf } from './http-reply.ts';
import type { TaskContext, TaskResult } from './task.ts';

const MOST_IN_MEMORY = 16 * 1024 * 1024;

/** Under a connection, a value that starts the path is one piece of it, unless it is a whole URL. */
function targetOf({ url, connection }: HttpOptions): string {
  if (!url) return '';
  const whole = renderUrl(url);
  if (connection === undefined || isWebUrl(whole)) return whole;
  return renderUrl({ ...url, parts: ['/', ...url.parts] }).slice(1);
}

export async function runHttp(options: HttpOptions, context: TaskContext): Promise<TaskResult> {
  const { expect = ['2xx'], save_to, max_size } = options;
  const connection = options.connection === undefined ? undefined : context.connection(options.connection);
  const headers = [connection?.options.headers, options.headers].flatMap((layer) => Object.entries(layer ?? {}));
  const declared = headers.findLast(([name]) => name.toLowerCase() === 'content-type')?.[1];
  const body = bodyOf(options, declared, context.root);
  const method = options.method?.toUpperCase() ?? (body ? 'POST' : 'GET');
  const reply = await sendRequest(
    {
      method,
      url: targetOf(options),
      query: pairsOf(options.query),
      headers: { ...(body && { 'content-type': body.type }), ...options.headers },
      body: body?.content,
      followRedirects: options.follow_redirects ?? !expect.some((status) => /^3(?!04)/.test(status)),
      mostBytes: max_size ?? (save_to === undefined ? MOST_IN_MEMORY : undefined),
    },
    connection,
    context,
  );
  const answer = `${method} ${reply.url} answered ${reply.status} ${reply.statusText}`.trim();
  if (!expect.some((status) => String(reply.status).startsWith(status.replace(/xx/i, '')))) {
    const excerpt = await excerptOf(reply);
    throw new Failure(`${answer}, not ${expect.join(' or ')}${excerpt ? `: ${excerpt}` : '.'}`);
  }
  context.log(`${answer}.`);
  try {
    return { outputs: await outputsOf(reply, options, context) };
  } catch (error) {
    throw error instanceof ReplyTooLarge ? new Failure(error.problem, 'Raise "max_size", or use "save_to".') : error;
  }
}

async function outputsOf(
  reply: HttpReply,
  { save_to, outputs = {}, max_size = MOST_IN_MEMORY }: HttpOptions,
  { root, signal }: TaskContext,
): Promise<[string, Value][]> {
  const given = new Map<string, Value>([['status_code', { type: 'integer', text: String(reply.status) }]]);
  const file = save_to === undefined ? undefined : dataPath(root, save_to);
  let text: string | undefined;
  if (file === undefined) {
    text = textOf(await buffer(reply.body), reply);
    if (text !== undefined) given.set('body', { type: 'untyped', text });
  } else if (reply.status === 304) await buffer(reply.body);
  else await writeWhole(file, reply.body, signal);

  const json = (): string => {
    if (file !== undefined && statSync(file).size <= max_size) text ??= textOf(readFileSync(file), reply);
    if (text === undefined) throw new Failure('The reply is not text, or is past "max_size", so it has no fields.');
    return text;
  };
  for (const [name, source] of Object.entries(outputs)) {
    given.set(bareName(name), { type: 'untyped', text: pick(source, reply, json) });
  }
  return [...given];
}
