// One run of a test: sets the stage, plays it in simulated time, and judges it.
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../common/duration.ts';
import { Failure } from '../common/failure.ts';
import { compile, compileProject } from '../definition/compile.ts';
import { Problems } from '../definition/problems.ts';
import { connectionsOf } from '../definition/project.ts';
import { child } from '../definition/yaml-node.ts';
import { projectBinder } from '../runtime/standalone.ts';
import { Clock } from './clock.ts';
import { type Happened, judge } from './expect/judge.ts';
import type { Mismatch } from './expect/records.ts';
import { writeFiles } from './files.ts';
import { type Play, playFlow, playWorkflow } from './play.ts';
import { playMapping } from './play-mapping.ts';
import type { Act } from './read.ts';
import type { Stage } from './stage.ts';
import { Casting } from './stand-ins/casting.ts';
import { FlowStandIns } from './stand-ins/flows.ts';
import { TaskStandIns } from './stand-ins/tasks.ts';
import { loadRows, runSql } from './tables.ts';

/** How long, in real time, a run that has been cut off is waited for. */
const LAST_WAIT = 10_000;

async function setStage(stage: Stage, { subject, given = {} }: Act): Promise<void> {
  const [problems, { workspace }] = [new Problems(), stage];
  const project = workspace.project(problems);
  const hasTasks = subject.kind === 'workflow' || subject.kind === 'task';
  const plan = hasTasks ? compile(project, subject, problems).plan : compileProject(project, problems);
  const connections = Object.fromEntries(connectionsOf(project, child(subject.node, 'connections'), problems));
  stage.connection = projectBinder(workspace, { ...plan, connections }).connection;
  await stage.prepareStandIns(Object.values(connections).map(({ url }) => url));

  writeFiles(stage, { ...Object.fromEntries((given.copy ?? []).map((from) => [from, { from }])), ...given.files });
  for (const [connection, sql] of Object.entries(given.sql ?? {})) await runSql(stage, connection, sql);
  for (const [connection, tables] of Object.entries(given.tables ?? {})) {
    for (const [table, rows] of Object.entries(tables)) await loadRows(stage, connection, table, rows);
  }
}

function start(play: Play): Promise<Partial<Happened> & Pick<Happened, 'run'>> {
  const { kind, node } = play.act.subject;
  if (kind === 'mapping') return playMapping(play);
  return kind === 'flow' ? playFlow(play) : playWorkflow(play, node.file.path);
}

function endlessWait({ states }: Play): Failure {
  const waiting = [...states.values()].filter(({ kind, status }) => kind === 'wait' && status === 'STARTED');
  return new Failure(
    `The run would wait for ever${waiting.length > 0 ? `, in ${waiting.map(({ path }) => `"${path}"`).join(', ')}` : ''}.`,
    'Give what it waits for under "given", as "files" or "events".',
  );
}

/** Adds its log to `lines`. Throws if the run could not be judged. */
export async function runAct(stage: Stage, act: Act, timeLimit: number, lines: string[]): Promise<Mismatch[]> {
  const { workspace, mailbox } = stage;
  const { kind, name } = act.subject;
  const clock = new Clock(act.now ?? stage.clock.now);
  const startedAt = clock.now;
  const [halt, ended] = [new AbortController(), new AbortController()];
  const casting = new Casting(act, () => setImmediate(() => halt.abort()));
  const tasks = new TaskStandIns(stage, casting, kind === 'flow' ? undefined : name);
  const flows = new FlowStandIns(stage, casting, act, kind === 'flow' ? name : undefined);
  const hasPools = workspace
    .project(new Problems())
    .catalog.all()
    .some(({ text }) => /\bpool"?:/.test(text));
  clock.hasRivals = () =>
    new Set(tasks.children).size < tasks.children.length || (hasPools && tasks.children.length > 0);
  stage.clock = clock;
  workspace.rewritten = [];
  workspace.rehearsal = {
    connection: stage.standIn,
    perform: tasks.perform,
    runFlow: flows.runFlow,
    setAlarm: clock.setAlarm,
  };
  mailbox.beginRun();
  await setStage(stage, act);

  const [logStart, log] = [lines.length, (line: string): void => void lines.push(line)];
  const play: Play = { act, stage, halt: AbortSignal.any([halt.signal, stage.context.signal]), log, states: new Map() };
  const playing = start(play);
  const late = `The run has not ended after ${formatDuration(timeLimit)} of real time.`;
  try {
    const played = await Promise.race([
      playing,
      clock.run(ended.signal).then(() => endlessWait(play)),
      sleep(timeLimit, new Failure(late, 'Look for a loop, or raise "time_limit".'), { signal: ended.signal }),
    ]);
    if (casting.gaps.size > 0) throw new Failure([...casting.gaps].join('\n'));
    if (played instanceof Failure) throw played;
    ended.abort();
    const happened: Happened = {
      took: clock.now - startedAt,
      tasks: new Map(),
      steps: new Map(),
      ...flows.seen,
      ...played,
    };
    for (const [path, options] of tasks.options) happened.tasks.set(path, { ...happened.tasks.get(path), options });
    happened.run.log = lines.slice(logStart).join('\n');
    return await judge(act.expect ?? {}, happened, stage);
  } finally {
    halt.abort();
    ended.abort();
    await Promise.race([playing.catch(() => undefined), sleep(LAST_WAIT, undefined, { ref: false })]);
  }
}
