// spawn.cjs COUNT AT_ONCE: runs a shell's `true` so many times, and prints the seconds that it took.
const { spawn } = require('node:child_process');
const { once } = require('node:events');

let [left, atOnce] = process.argv.slice(2).map(Number);
const started = performance.now();
const lane = async () => {
  while (left-- > 0) await once(spawn('/bin/sh', ['-c', 'true']), 'close');
};
Promise.all(Array.from({ length: atOnce }, lane)).then(() => console.log((performance.now() - started) / 1000));
