// Each rule: what it says, a workflow's tasks, and the statuses that they end with.
export const OK = 'SUCCEEDED';
const FAILED = 'FAILED';
export const NEVER = 'NOTSTARTED';

// biome-ignore format: a table
export const RULES = [
  ['a plain link needs success', ['a: {command: fail}', 'b: {after: [a], command: ok}'], { run: FAILED, a: FAILED, b: NEVER }],
  ['"always" follows a failure', ['a: {command: fail}', 'b: {after: {a: always}, command: ok}'], { run: FAILED, b: OK }],
  ['an empty condition is true', ['a: {command: fail, on_error: continue}', 'b: {after: {a: ""}, command: ok}'], { run: OK, b: OK }],
  ['a tolerated failure passes a plain link and spares the run', ['a: {command: fail, on_error: continue}', 'b: {after: a, command: ok}'], { run: OK, a: FAILED, b: OK }],
  ['other branches run on after a failure', ['a: {command: fail}', 'b: {command: ok}', 'c: {after: b, command: ok}'], { run: FAILED, c: OK }],
  ['on_error: stop cancels the rest', ['a: {command: fail, on_error: stop}', 'b: {command: hang}', 'c: {after: {b: always}, command: ok}'], { run: FAILED, a: FAILED, b: 'STOPPED', c: NEVER }],
  ['NULL is false', ['a: {command: ok}', 'b: {after: {a: "NULL"}, command: ok}'], { run: OK, b: NEVER }],
  ['a condition that cannot be evaluated fails the run', ['a: {command: ok n=x}', 'b: {after: {a: "TO_DATE($$n) > SYSDATE"}, command: ok}'], { run: FAILED, a: OK, b: NEVER }],
  ['names and status words ignore case', ['Load: {command: ok}', 'b: {after: {Load: $LOAD.status = succeeded}, command: ok}'], { b: OK }],
  ['a condition may hold comments', ['a: {command: ok}', 'b: {after: {a: "$a.Status = SUCCEEDED -- as hoped"}, command: ok}'], { b: OK }],
  ['a bare $Status is the source\'s', ['a: {command: fail}', 'b: {after: {a: $Status = FAILED}, command: ok}'], { b: OK }],
  ['statuses are integers', ['a: {command: ok}', 'b: {command: ok}', 'd: {after: [a, b], decision: $a.Status AND $b.Status}', 'c: {after: {d: $d.Condition}, command: ok}'], { c: OK }],
  ['a link from start has a condition too', ['a: {after: {start: 1 = 2}, command: ok}', 'b: {after: {start: always}, command: ok}'], { run: OK, a: NEVER, b: OK }],
  ['one false link leaves an "all" task and its followers unstarted', ['a: {command: ok}', 'b: {command: ok}', 'c: {after: {a: always, b: "FALSE"}, command: ok}', 'd: {after: {c: always}, command: ok}'], { run: OK, c: NEVER, d: NEVER }],
  ['one true link starts an "any" task', ['a: {command: fail, on_error: continue}', 'b: {command: ok}', 'c: {after: {a: $Status = SUCCEEDED, b: $Status = SUCCEEDED}, join: any, command: ok}'], { c: OK }],
  ['a dead path does not hold up an "any" task', ['a: {after: {start: "FALSE"}, command: ok}', 'b: {command: ok}', 'c: {after: [a, b], join: any, command: ok}'], { a: NEVER, c: OK }],
  ['an "any" task with no true link never starts', ['a: {command: fail}', 'b: {command: fail}', 'c: {after: [a, b], join: any, command: ok}'], { c: NEVER }],
  ['a disabled task passes a plain link', ['a: {command: fail, disabled: true}', 'b: {after: a, command: ok}'], { run: OK, a: 'DISABLED', b: OK }],
  ['a disabled task has not succeeded', ['a: {command: ok, disabled: true}', 'b: {after: {a: $a.Status = SUCCEEDED}, command: ok}', 'c: {after: {a: $a.Status = DISABLED}, command: ok}'], { b: NEVER, c: OK }],
  ['PrevTaskStatus looks through disabled tasks', ['a: {command: fail}', 'b: {after: {a: always}, command: ok, disabled: true}', 'c: {after: b, command: ok, disabled: true}', 'd: {after: {c: $c.PrevTaskStatus = FAILED}, command: ok}'], { d: OK }],
  ['PrevTaskStatus of a task that ran is its own', ['a: {command: fail}', 'b: {after: {a: always}, command: ok}', 'c: {after: {b: $b.PrevTaskStatus = SUCCEEDED}, command: ok}'], { c: OK }],
  ['a failure climbs one level', ['w: {on_error: continue, worklet: {tasks: {a: {command: fail}}}}'], { run: OK, w: FAILED, 'w.a': FAILED }],
  ['a worklet\'s failure fails the run by default', ['w: {worklet: {tasks: {a: {command: fail}}}}', 'b: {after: w, command: ok}'], { run: FAILED, w: FAILED, b: NEVER }],
  ['a stopped worklet counts as failed', ['w: {worklet: {tasks: {a: {control: stop_parent}}}}'], { run: FAILED, w: 'STOPPED' }],
  ['must_run fails the parent of a task that was never reached', ['a: {after: {start: "FALSE"}, command: ok, must_run: true}'], { run: FAILED, a: NEVER }],
  ['a disabled task does not trigger must_run', ['a: {command: ok, must_run: true, disabled: true}'], { run: OK }],
  ['before a task has run, its status is NOTSTARTED and the rest are NULL', ['a: {command: ok}', 'b: {after: {a: "$c.Status = NOTSTARTED AND ISNULL($c.StartTime) AND ISNULL($c.ErrorMsg) AND ISNULL($c.TgtSuccessRows) AND ISNULL($c.PrevTaskStatus)"}, command: ok}', 'c: {after: b, command: ok}'], { c: OK }],
  ['a good task has no error', ['a: {command: ok}', 'b: {after: {a: "$a.ErrorCode = 0 AND $a.ErrorMsg = \'\' AND $a.FirstErrorCode = 0 AND $a.FirstErrorMsg = \'\'"}, command: ok}'], { b: OK }],
  ['a false decision succeeds', ['d: {decision: 1 = 2}', 'yes: {after: {d: $d.Condition}, command: ok}', 'no: {after: {d: NOT $d.Condition}, command: ok}'], { run: OK, d: OK, yes: NEVER, no: OK }],
  ['an empty decision is true', ['d: {decision: ""}', 'a: {after: {d: $d.Condition = 1}, command: ok}'], { a: OK }],
  ['a failed decision has a NULL condition', ['a: {command: ok n=x}', 'd: {after: a, decision: "TO_DATE($$n) > SYSDATE"}', 'b: {after: {d: ISNULL($d.Condition)}, command: ok}'], { d: FAILED, b: OK }],
];
