// Flows with durability on, beside the system's tools, rclone and Node-RED.
import assert from 'node:assert';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { medians, millrace, report, timeProcess } from './measure.ts';
import { timeNodeRed } from './peers/node-red.ts';

const ROUNDS = 3;
const FILES = 20_000;
const LINES = 1_000_000;
const PEAK = `data:text/javascript,import fs from 'fs';process.on('exit',()=>console.log(fs.readFileSync('/proc/self/status','utf8')))`;

const folder = mkdtempSync(join(tmpdir(), 'millrace-bench-'));
const [input, output] = [join(folder, 'input'), join(folder, 'output')];
const options = { cwd: folder };

const whole = (command: string[]) => async () => (await timeProcess(command, options)).seconds;
const runFlow = (...args: string[]) => whole([...millrace, 'run', 'flow.yaml', ...args]);

async function peakMegabytes(): Promise<number> {
  const { stdout } = await timeProcess([millrace[0], '--import', PEAK, millrace[1], 'run', 'flow.yaml'], options);
  return Number(/VmHWM:\s*(\d+)/.exec(stdout)?.[1]) / 1024;
}

/** Measures from a fresh input, and checks what came out. */
const fresh = (fill: () => void, to: string, check: () => void) => (measure: () => Promise<number>) => async () => {
  for (const path of [input, to, join(folder, '.millrace')]) rmSync(path, { recursive: true, force: true });
  for (const path of [input, to]) mkdirSync(path);
  fill();
  execFileSync('sync', ['-f', folder]);
  await sleep(250);
  const result = await measure();
  check();
  return result;
};

function moving(count: number, size: number, to: string) {
  writeFileSync(
    join(folder, 'flow.yaml'),
    `flow: move
processors:
  get: {get_file: {input_directory: input}, routes: {success: put}}
  put: {put_file: {directory: "${to}"}, routes: {success: end}}`,
  );
  const bytes = randomBytes(size);
  const fill = () => {
    for (let index = 0; index < count; index++) writeFileSync(join(input, `${index}.bin`), bytes);
  };
  return fresh(fill, to, () => {
    assert.deepEqual([readdirSync(to).length, existsSync(input) ? readdirSync(input).length : 0], [count, 0]);
    assert(readFileSync(join(to, '0.bin')).equals(bytes));
  });
}

const copyAndRemove = (to: string) => whole(['sh', '-c', 'cp -r input/. "$0" && rm -r input', to]);

async function smallFiles(): Promise<void> {
  const nodes = [
    {
      type: 'function',
      outputs: 1,
      func: `return [global.get('fs').readdirSync('input').map((name) => ({ from: 'input/' + name, to: 'output/' + name }))];`,
    },
    { type: 'file in', filename: 'from', filenameType: 'msg', format: '' },
    { type: 'file', filename: 'to', filenameType: 'msg', overwriteFile: 'true', appendNewline: false },
    { type: 'file', filename: 'from', filenameType: 'msg', overwriteFile: 'delete' },
  ];
  const measures = [runFlow(), copyAndRemove(output), () => timeNodeRed(folder, nodes, FILES)];
  const [ours, tools, nodeRed] = await medians(ROUNDS, measures.map(moving(FILES, 1024, output)));
  const work = 'Move 20,000 files of 1 KB, whole command';
  report({ work, ours, beside: '`cp -r` and `rm -r`', theirs: tools, target: 1.1 });
  report({ work, ours, beside: 'Node-RED, without its start-up', theirs: nodeRed, target: 0.2 });
}

async function acrossFileSystems(): Promise<void> {
  if (
    !existsSync('/dev/shm') ||
    statSync('/dev/shm').dev === statSync(folder).dev ||
    spawnSync('rclone', ['version']).error
  ) {
    return console.error(
      'Moving across file systems is skipped: it needs rclone, and /dev/shm as a second file system.',
    );
  }
  const to = mkdtempSync('/dev/shm/millrace-bench-');
  try {
    const measures = [runFlow(), whole(['rclone', 'move', '--config', '', input, to])];
    const [ours, theirs] = await medians(ROUNDS, measures.map(moving(FILES, 1024, to)));
    report({ work: 'The same across file systems', ours, beside: '`rclone move`', theirs, target: 1 });
  } finally {
    rmSync(to, { recursive: true, force: true });
  }
}

async function largeFiles(): Promise<void> {
  const prepared = moving(20, 100 * 1024 * 1024, output);
  const [ours, theirs, peak] = await medians(1, [runFlow(), copyAndRemove(output), peakMegabytes].map(prepared));
  report({ work: 'Move 20 files of 100 MB', ours, beside: '`cp` and `rm`', theirs, target: 1 });
  report({ work: 'The same, peak memory', ours: peak, beside: 'the limit', theirs: 150, target: 1, unit: 'MB' });
}

function lines(count: number) {
  writeFileSync(
    join(folder, 'flow.yaml'),
    `flow: lines
processors:
  get: {get_file: {input_directory: input}, routes: {success: split}}
  split: {split_text: {line_split_count: 1}, routes: {splits: update, original: end}}
  update: {update_attribute: {properties: {parity: "\${fragment.index:mod(2)}"}}, routes: {success: route}}
  route: {route_on_attribute: {properties: {odd: "\${parity:equals('1')}"}}, routes: {odd: merge, unmatched: end}}
  merge: {merge_content: {delimiter_strategy: Text, demarcator: "\\n", footer: "\\n"}, routes: {merged: name, original: end}}
  name: {update_attribute: {properties: {filename: "\${uuid}.txt"}}, routes: {success: put}}
  put: {put_file: {directory: output}, routes: {success: end}}`,
  );
  const line = (index: number) =>
    `${String(index).padStart(9, '0')},2027-01-04T09:00:00Z,sensor-${index % 10},21.5,ok\n`;
  const fill = () => {
    for (let from = 0; from < count; from += 10_000) {
      appendFileSync(
        join(input, 'lines.txt'),
        Array.from({ length: 10_000 }, (_, index) => line(from + index)).join(''),
      );
    }
  };
  return fresh(fill, output, () => {
    const written = readdirSync(output).reduce((sum, name) => sum + statSync(join(output, name)).size, 0);
    assert.equal(written, (count / 2) * line(0).length);
  });
}

async function manyItems(): Promise<void> {
  const nodes = [
    // Node-RED has no back pressure, and slows down quadratically on one large file. This feeds it at its best pace.
    {
      type: 'function',
      outputs: 1,
      func: `const lines = global.get('fs').readFileSync('input/lines.txt', 'utf8').split('\\n');
        let at = 0;
        const feed = () => node.send([lines.slice(at, (at += 2000)).map((payload, index) => ({ payload, index }))], false);
        global.get('clock').counted = feed;
        feed();`,
    },
    { type: 'function', outputs: 1, func: 'msg.parity = (msg.index + 1) % 2; return msg;' },
    { type: 'switch', property: 'parity', propertyType: 'msg', rules: [{ t: 'eq', v: '1', vt: 'num' }], outputs: 1 },
    {
      type: 'join',
      mode: 'custom',
      build: 'string',
      property: 'payload',
      joiner: '\\n',
      joinerType: 'str',
      count: 1000,
    },
    { type: 'file', filename: 'output/merged.txt', filenameType: 'str', overwriteFile: 'false', appendNewline: true },
  ];
  const measures = [runFlow(), () => timeNodeRed(folder, nodes, LINES / 2000)];
  const [ours, theirs] = await medians(ROUNDS, measures.map(lines(LINES)));
  report({
    work: 'Split, update, route and merge 1M lines',
    ours,
    beside: 'Node-RED, without its start-up',
    theirs,
    target: 0.5,
  });
  const [small, large] = [await lines(LINES)(peakMegabytes)(), await lines(3 * LINES)(peakMegabytes)()];
  report({
    work: 'The same at 3M lines, peak memory',
    ours: large,
    beside: '1M lines',
    theirs: small,
    target: 1.25,
    unit: 'MB',
  });
}

async function watching(): Promise<void> {
  await moving(1, 1024, output)(runFlow())();
  const child = spawn(millrace[0], [millrace[1], 'run', 'flow.yaml', '--watch'], {
    ...options,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await once(child.stdout, 'data');
  let dropped = 0;
  const [pickUp] = await medians(9, [
    async () => {
      await sleep(130);
      const name = `watched-${dropped++}`;
      writeFileSync(join(input, name), name);
      const started = performance.now();
      while (!existsSync(join(output, name))) await sleep(2);
      return (performance.now() - started) / 1000;
    },
  ]);
  await sleep(10_000);
  // User and system time, in hundredths of a second.
  const ticks = () =>
    readFileSync(`/proc/${child.pid}/stat`, 'utf8')
      .split(' ')
      .slice(13, 15)
      .reduce((sum, each) => sum + Number(each), 0);
  const before = ticks();
  await sleep(10_000);
  const idle = (ticks() - before) / 10;
  child.kill();
  await once(child, 'close');
  report({
    work: 'A watched folder, from a closed file to its output',
    ours: pickUp,
    beside: 'the limit',
    theirs: 1,
    target: 1,
  });
  report({
    work: 'A watched folder, idle',
    ours: idle,
    beside: 'the limit',
    theirs: 1,
    target: 1,
    unit: '% of a core',
  });
}

export default async function flows(): Promise<void> {
  const parts = { smallFiles, acrossFileSystems, largeFiles, manyItems, watching };
  // BENCH_FLOWS=smallFiles,watching runs only those.
  const chosen = process.env.BENCH_FLOWS?.split(',') ?? Object.keys(parts);
  try {
    for (const [name, part] of Object.entries(parts)) if (chosen.includes(name)) await part();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
