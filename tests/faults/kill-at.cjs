// Preloaded into a run. Kills it just before or after its Nth commit to the history or renaming of a file.
// The run's own processes are spared. With KILL_AT=0 it prints how many such moments there were.
const fs = require('node:fs');
const Database = require('better-sqlite3');

delete process.env.NODE_OPTIONS;
let passed = 0;

function moment() {
  if (++passed === Number(process.env.KILL_AT)) process.kill(process.pid, 'SIGKILL');
}

function surround(work) {
  return function (...args) {
    moment();
    const result = work.apply(this, args);
    moment();
    return result;
  };
}

fs.renameSync = surround(fs.renameSync);
const { transaction } = Database.prototype;
Database.prototype.transaction = function (work) {
  const made = transaction.call(this, work);
  return Object.assign((...args) => made(...args), { ...made, immediate: surround(made.immediate) });
};
process.on('exit', () => process.stderr.write(`${passed} moments\n`));
