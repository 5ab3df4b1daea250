import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { vi } from 'vitest';

/** Waits until a check passes. The limit is generous, as it only matters when the test fails. */
export const eventually = (check) => vi.waitUntil(check, { timeout: 30_000, interval: 20 });

/** The id that a command wrote to a file, once it has. */
export async function writtenPid(folder, name) {
  await eventually(() => folder.has(name) && readFileSync(folder.path(name), 'utf8').endsWith('\n'));
  return Number(folder.read(name));
}

/** A zombie that nobody has reaped has ended too. */
export function isAlive(pid) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}

/** The processes in which runs were hosted in a test's folder. They outlive their server by design. */
export function endHostsIn(root) {
  for (const pid of existsSync('/proc') ? readdirSync('/proc').filter(Number) : []) {
    try {
      const isHere = readlinkSync(`/proc/${pid}/cwd`) === root;
      if (isHere && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('.cjs\0host')) process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended, or is another user's.
    }
  }
}
