// Preloaded into a run. Kills it on one side of a session's Nth commit: KILL_AT is such as "before 1" or "after 2".
// Before is once the commit's proof is in the history, and after is while the outcome is being put there.
const Database = require('better-sqlite3');

delete process.env.NODE_OPTIONS;
const [side, number] = process.env.KILL_AT.split(' ');
const die = () => process.kill(process.pid, 'SIGKILL');
let [commits, isInDoubt] = [0, false];

const statements = Object.getPrototypeOf(new Database(':memory:').prepare('SELECT 1'));
const { run } = statements;
statements.run = function (...values) {
  const state = JSON.stringify(values);
  if (state.includes('rejectBytes')) {
    const hasProof = state.includes('proof');
    if (isInDoubt && !hasProof && side === 'after' && commits === Number(number)) die();
    if (hasProof && !isInDoubt) commits++;
    isInDoubt = hasProof;
  }
  const result = run.apply(this, values);
  if (this.source === 'COMMIT' && isInDoubt && side === 'before' && commits === Number(number)) die();
  return result;
};
