import { spawn } from 'node:child_process';
import { once } from 'node:events';

export const TOKEN = 'benchmark-token';

/** Starts a program that prints its address once it is ready. */
export async function startServer(folder: string, [program, ...args]: string[]) {
  const began = performance.now();
  const env = { ...process.env, MILLRACE_TOKEN: TOKEN, HOOK: TOKEN };
  const child = spawn(program, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [line] = await once(child.stdout, 'data', { signal: AbortSignal.timeout(30_000) });
  const kill = () => child.kill();
  process.on('exit', kill);
  child.on('close', () => process.off('exit', kill));
  const seconds = (performance.now() - began) / 1000;
  const url = / at (http\S+)/.exec(String(line))?.[1] ?? '';
  const call = async (path: string, method = 'GET') => {
    const reply = await fetch(`${url}/api/v1/${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  };
  return { url, seconds, call, pid: child.pid, stop: () => child.kill() && once(child, 'close') };
}
