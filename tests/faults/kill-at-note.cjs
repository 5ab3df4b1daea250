// Preloaded into a flow. Kills it on one side of its first commit to a database, which follows a new note in its store.
const Database = require('better-sqlite3');

delete process.env.NODE_OPTIONS;
const NOTES = `SELECT value FROM state WHERE value LIKE '{"results":%' OR value LIKE '{"proof":%'`;
const kill = () => process.kill(process.pid, 'SIGKILL');
let note;

const { transaction } = Database.prototype;
Database.prototype.transaction = function (work) {
  if (!this.name.endsWith('flow.db')) return transaction.call(this, work);
  const made = transaction.call(this, () => {
    const result = work();
    // This commit would have recorded the database's.
    if (note && !notes().includes(note)) kill();
    return result;
  });
  const notes = () => (this.pragma('user_version', { simple: true }) ? this.prepare(NOTES).pluck().all() : []);
  const immediate = () => {
    const before = notes();
    const result = made.immediate();
    note ??= notes().find((each) => !before.includes(each));
    if (note && process.env.KILL_SIDE === 'before') kill();
    return result;
  };
  return { immediate };
};
