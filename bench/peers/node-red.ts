// Node-RED as a peer. It is installed into the system's temporary folder, apart from this package.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { timeProcess } from '../measure.ts';

const home = join(tmpdir(), 'millrace-bench-node-red');
const program = join(home, 'node_modules/node-red/red.js');

/** Runs these nodes in a row until `count` messages have left the last. Its own start-up is not counted. */
export async function timeNodeRed(folder: string, nodes: object[], count: number): Promise<number> {
  if (!existsSync(program)) {
    mkdirSync(home, { recursive: true });
    execFileSync('npm', ['install', '--prefix', home, '--no-audit', '--no-fund', 'node-red@4'], { stdio: 'ignore' });
  }
  const chain = [
    { type: 'inject', once: true, onceDelay: 0.1, props: [] },
    { type: 'function', func: 'global.get("clock").start(); return msg;', outputs: 1 },
    ...nodes,
    { type: 'function', func: 'global.get("clock").count();', outputs: 1 },
  ].map((node, index) => ({ id: `n${index}`, z: 'tab', wires: [[`n${index + 1}`]], ...node }));
  writeFileSync(join(folder, 'red.json'), JSON.stringify([{ id: 'tab', type: 'tab' }, ...chain]));
  writeFileSync(
    join(folder, 'red.cjs'),
    `let started, left = ${count};
    const clock = {
      start() { started = performance.now(); },
      count() { if (--left === 0) { console.log('took', (performance.now() - started) / 1000); process.exit(); } this.counted?.(); },
    };
    module.exports = {
      httpAdminRoot: false, httpNodeRoot: false, uiHost: '127.0.0.1', telemetry: { enabled: false },
      functionGlobalContext: { clock, fs: require('node:fs') },
    };`,
  );
  const command = [program, '-u', join(folder, 'red'), '-s', join(folder, 'red.cjs'), join(folder, 'red.json')];
  const { stdout } = await timeProcess([process.execPath, '--max-old-space-size=4096', ...command], { cwd: folder });
  return Number(/took (\S+)/.exec(stdout)?.[1]);
}
