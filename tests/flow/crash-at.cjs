// Preloaded into a run. Kills it just before or after its Nth change to a file or commit to its store,
// or at a point such as "after linkSync".
const fs = require('node:fs');
const Database = require('better-sqlite3');

let left = Number(process.env.CRASH_AT);

function point(name) {
  if (--left === 0 || name === process.env.CRASH_AT) process.kill(process.pid, 'SIGKILL');
}

function surround(work, name) {
  return function (...args) {
    point(`before ${name}`);
    const result = work.apply(this, args);
    if (result instanceof Promise) return result.finally(point);
    point(`after ${name}`);
    return result;
  };
}

for (const name of ['renameSync', 'linkSync', 'unlinkSync', 'writeFileSync', 'mkdirSync', 'rmSync', 'fsyncSync']) {
  fs[name] = surround(fs[name], name);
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
