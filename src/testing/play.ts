// Starts the real engines on a stage, and notes what they do.
import { setTimeout as sleep } from 'node:timers/promises';
import { codePath } from '../connectors/local/project-path.ts';
import { loadFlow, startFlow } from '../runtime/flows.ts';
import type { Request } from '../runtime/hosting.ts';
import type { Observer } from '../runtime/observer.ts';
import { resumeRun, startRun } from '../runtime/runs.ts';
import type { TaskDocument } from '../workflow/document.ts';
import type { TaskState } from '../workflow/state.ts';
import type { Happened } from './expect/judge.ts';
import type { Found } from './expect/records.ts';
import type { Act } from './read.ts';
import type { Stage } from './stage.ts';

export interface Play {
  act: Act;
  stage: Stage;
  /** Cuts the run off. */
  halt: AbortSignal;
  log(line: string): void;
  /** The latest state of each task that has started. */
  states: Map<string, TaskState>;
}

function foundOf({ startedAt, endedAt, rowsRead, rowsWritten, rowsRejected, ...rest }: TaskDocument): Found {
  const rows = { rows_read: rowsRead, rows_written: rowsWritten, rows_rejected: rowsRejected };
  return { ...rest, ...rows, started_at: startedAt, ended_at: endedAt };
}

/** A run looks for requests in real time, so the clock stands until it has taken the event. */
function raiseEvents({ act, stage, states, halt }: Play, id: string): void {
  const { clock, workspace } = stage;
  for (const [event, after] of Object.entries(act.given?.events ?? {})) {
    const isTaken = (): boolean => {
      const root = states.get('');
      return halt.aborted || root?.status !== 'STARTED' || root.externalEvents?.includes(event.toLowerCase()) === true;
    };
    const raise = async (): Promise<void> => {
      await (await workspace.store()).postRequest(id, { type: 'raise', event } satisfies Request, true);
      while (!isTaken()) await sleep(10);
    };
    clock.setAlarm(clock.now + after, () => void clock.work(raise));
  }
}

export async function playWorkflow(play: Play, file: string): Promise<Pick<Happened, 'run' | 'tasks'>> {
  const { act, stage, halt, log, states } = play;
  const { workspace, clock, root } = stage;
  const observer: Observer = {
    opened: ({ id }) => raiseEvents(play, id),
    committed(changed, logs) {
      for (const state of changed) states.set(state.path, state);
      for (const { task, text } of logs)
        for (const line of text.split('\n')) log(`[${task || act.subject.name}] ${line}`);
      clock.stir();
    },
  };
  const driver = { observer, interruptions: { abort: halt } };
  const paramFile = act.param_file && codePath(root, act.param_file);
  const call = { target: { file }, params: Object.entries(act.params ?? {}), paramFile };
  const { id, status, error, variables, tasks, hooks } = await (act.resume
    ? resumeRun(workspace, stage.lastRun, {}, driver)
    : startRun(workspace, call, driver));
  stage.lastRun = id;
  const found = Object.entries({ ...tasks, ...hooks }).map(
    ([name, task]) => [name, { ...foundOf(task), rows_filtered: states.get(name)?.rows?.rowsFiltered }] as const,
  );
  return { run: { status, error, variables }, tasks: new Map(found) };
}

export async function playFlow({ act, stage: { workspace }, halt, log }: Play): Promise<Pick<Happened, 'run'>> {
  const { name, node } = act.subject;
  const plan = loadFlow(workspace, { target: { file: node.file.path }, params: Object.entries(act.params ?? {}) });
  const driver = { isWatching: false, stop: halt, abort: halt };
  const {
    status,
    error = null,
    queued,
  } = await startFlow(workspace, plan, {
    ...driver,
    log: (processor, line) => log(`[${processor || name}] ${line}`),
  });
  return { run: { status, error, queued } };
}
