// Preloaded into a run. Kills it just before or after its Nth change to a file or commit to its store.
const fs = require('node:fs');
const Database = require('better-sqlite3');

let left = Number(process.env.CRASH_AT);

function point() {
  if (--left === 0) process.kill(process.pid, 'SIGKILL');
}

function surround(work) {
  return function (...args) {
    point();
    const result = work.apply(this, args);
    if (result instanceof Promise) return result.finally(point);
    point();
    return result;
  };
}

for (const name of ['renameSync', 'linkSync', 'unlinkSync', 'writeFileSync', 'mkdirSync', 'rmSync', 'fsyncSync']) {
  fs[name] = surround(fs[name]);
}
for (const name of ['unlink', 'copyFile']) fs.promises[name] = surround(fs.promises[name]);

const { transaction } = Database.prototype;
Database.prototype.transaction = function (work) {
  const made = transaction.call(this, () => {
    const result = work();
    point();
    return result;
  });
  return { immediate: surround(made.immediate) };
};
