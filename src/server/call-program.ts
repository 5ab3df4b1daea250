// Has the command line do work that would stall the server, and gives what it printed.
import { once } from 'node:events';
import { BadCall, Failure, Overloaded } from '../common/failure.ts';
import { forkProgram } from '../runtime/serving/children.ts';
import type { Exchange } from './route.ts';

const MOST_AT_ONCE = 8;
const MOST_OUTPUT_BYTES = 32 * 1024 * 1024;
let running = 0;

/** Users' text goes in `operands`, where it cannot be read as an option. It is stopped if the caller goes away. */
export async function callProgramForBytes(
  { service, reply }: Pick<Exchange, 'service' | 'reply'>,
  command: string[],
  operands: string[],
): Promise<Buffer> {
  if (running >= MOST_AT_ONCE) throw new Overloaded(`${MOST_AT_ONCE} such calls are under way.`, 'Try again shortly.');
  if ([...command, ...operands].some((text) => text.includes('\0') || text.length > 100_000)) {
    throw new BadCall('A value holds a NUL character, or is longer than 100,000 characters.');
  }
  const child = forkProgram(service.workspace, [...command, '--', ...operands], ['ignore', 'pipe', 'pipe', 'ipc']);
  const stop = (): unknown => child.kill('SIGTERM');
  const output: Buffer[] = [];
  let size = 0;
  let errors = '';
  child.stdout?.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MOST_OUTPUT_BYTES) output.push(chunk);
    else child.stdout?.destroy();
  });
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(-4000);
  });
  reply.raw.on('close', stop);
  running++;
  const [code] = await once(child, 'close').finally(() => running--);
  if (size > MOST_OUTPUT_BYTES)
    throw new BadCall('The result is larger than 32 MB.', 'Ask for less, or use the command line.');
  if (code !== 0) throw new (code === 2 ? BadCall : Failure)(errors.trim() || 'It ended unexpectedly.');
  return Buffer.concat(output);
}

export async function callProgram(...call: Parameters<typeof callProgramForBytes>): Promise<string> {
  return (await callProgramForBytes(...call)).toString();
}
