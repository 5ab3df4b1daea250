// Starts and resumes runs.
import { BadCall, Conflict, Failure } from '../common/failure.ts';
import type { Sources } from '../definition/sources.ts';
import type { Value } from '../language/value.ts';
import { CLUSTER, type NewRun, type Store } from '../store/store.ts';
import { joinVariables } from '../workflow/annexes.ts';
import { type RunDocument, runDocument } from '../workflow/document.ts';
import { Machine } from '../workflow/machine.ts';
import type { RunFacts, TaskState, VariableState } from '../workflow/state.ts';
import type { AttemptHost } from './attempt.ts';
import { EmbeddedHost } from './embedded/host.ts';
import { endOrphans } from './embedded/orphans.ts';
import { readDocument, untilLetGo } from './history.ts';
import { Refusal, type Request } from './hosting.ts';
import { staleSourcesOf } from './last-good.ts';
import { type Call, type Loaded, loadCall, loadRecorded } from './load.ts';
import type { Interruptions, Observer } from './observer.ts';
import { newRunId } from './run-id.ts';
import type { Workspace } from './workspace.ts';

export interface Driver {
  observer: Observer;
  interruptions: Interruptions;
  /** The workflows whose tasks led to this run. */
  callers?: string[];
  /** A server started it or its first caller, so a workflow with errors runs as it last stood without them. */
  isServed?: boolean;
  /** On a cluster, the caller does not wait for the run's end. */
  handsOver?: boolean;
}

/** What the runs of `workflow` tasks take over from the run that starts them. */
type Inherited = Pick<Resumption, 'corrected' | 'unattended'> &
  Pick<Interruptions, 'leaveSoon' | 'leaveNow'> &
  Pick<Driver, 'isServed'>;

export function factsOf({ request }: Loaded, workspace: Workspace, id: string): RunFacts {
  return { ...request, id, root: workspace.root };
}

/** The workflow's variables as a run would start with them. A missing or wrong value is a bad call. */
export async function previewVariables(workspace: Workspace, loaded: Loaded, id: string): Promise<VariableState[]> {
  const { plan } = loaded;
  const saved = (await (await workspace.existingStore())?.readSaved<Value>(plan.name)) ?? {};
  const withoutTasks = { ...plan, root: { ...plan.root, graph: { ...plan.root.graph, tasks: [] } } };
  const facts = { ...factsOf(loaded, workspace, id), selection: undefined };
  try {
    return new Machine(withoutTasks, facts, [], workspace.ports).previewVariables(Date.now(), saved);
  } catch (error) {
    throw error instanceof Failure
      ? new BadCall(`${plan.file}: ${workspace.secrets.mask(error.problem)}`, error.fix)
      : error;
  }
}

/** Puts a new run on disk, held by this process. If a run has its key already, gives that one's id. */
export async function recordRun(
  workspace: Workspace,
  loaded: Loaded,
  run: Pick<NewRun, 'id' | 'trigger' | 'key'>,
): Promise<string> {
  const { plan, definition } = loaded;
  const facts = factsOf(loaded, workspace, run.id);
  await Promise.all([
    loaded.checkSessions(),
    workspace.cluster(),
    workspace.sharedStore()?.then((store) => store.arrive()),
  ]);
  // A selection that names no task is refused as its machine is built.
  if (facts.selection) new Machine(plan, facts, [], workspace.ports);
  if (plan.root.graph.variables.length > 0) await previewVariables(workspace, loaded, run.id);
  return (await workspace.store()).createRun({ ...run, workflow: plan.name, createdAt: Date.now(), definition, facts });
}

export async function hostNewRun(
  workspace: Workspace,
  loaded: Loaded,
  id: string,
  driver: Driver,
): Promise<RunDocument> {
  const machine = new Machine(loaded.plan, factsOf(loaded, workspace, id), [], workspace.ports);
  return host({ id, workspace, store: await workspace.store(), loaded, machine, resumed: false }, driver);
}

export async function startRun(
  workspace: Workspace,
  call: Call,
  driver: Driver,
  id = newRunId(),
  sources?: Sources,
): Promise<RunDocument> {
  const loaded = loadCall(workspace, call, sources);
  await recordRun(workspace, loaded, { id });
  try {
    return await hostNewRun(workspace, loaded, id, driver);
  } catch (error) {
    if (error instanceof Refusal) await (await workspace.store()).deleteUnstartedRun(id);
    throw error;
  }
}

export interface Resumption {
  /** Takes the definition from the files as they are now. */
  corrected?: boolean;
  /** Ends the run that way, and runs nothing. */
  halt?: Extract<Request, { type: 'halt' }>;
  unattended?: boolean;
  /** The process that hands the run over. */
  from?: string;
}

export async function resumeRun(
  workspace: Workspace,
  id: string,
  { corrected = false, halt, unattended, from }: Resumption,
  driver: Driver,
): Promise<RunDocument> {
  const [store] = await Promise.all([workspace.store(), workspace.cluster()]);
  if (!(await store.claimRun(id, from))) {
    throw new Conflict(`The run ${id} is still running.`, `Follow it with "millrace logs ${id} --follow", or stop it.`);
  }
  try {
    const [states, { definition, facts }] = await Promise.all([
      store.readStates<TaskState>(id),
      store.readStart<RunFacts>(id),
    ]);
    if (states.find(({ path }) => path === '')?.status === 'SUCCEEDED') {
      throw new Conflict(
        `The run ${id} has succeeded, so there is nothing to resume.`,
        'Start a new one with "millrace run".',
      );
    }
    const loaded = loadRecorded(workspace, definition, facts, corrected);
    const machine = new Machine(loaded.plan, factsOf(loaded, workspace, id), states, workspace.ports);
    if (corrected) await loaded.checkSessions();
    if (corrected) await store.replaceDefinition(id, loaded.definition);
    await endOrphans(store, id, halt?.status === 'ABORTED' ? 0 : loaded.plan.stopGrace);
    return await host({ id, workspace, store, loaded, machine, resumed: true, unattended, corrected }, driver, halt);
  } catch (error) {
    await store.releaseRun(id).catch(() => undefined);
    throw error;
  }
}

async function host(
  {
    loaded: { plan, warnings },
    resumed,
    corrected,
    ...run
  }: {
    id: string;
    workspace: Workspace;
    store: Store;
    loaded: Loaded;
    machine: Machine;
    resumed: boolean;
    unattended?: boolean;
    corrected?: boolean;
  },
  driver: Driver,
  halt?: Extract<Request, { type: 'halt' }>,
): Promise<RunDocument> {
  const { id, machine, workspace, unattended } = run;
  const { observer, interruptions, callers = [], isServed = interruptions.leaveSoon !== undefined } = driver;
  observer.opened?.({ id, workflow: plan.name, resumed, states: machine.states, warnings });
  // A halt runs no task, so it needs no worker.
  const cluster = halt ? undefined : await workspace.cluster();
  if (cluster) {
    const start = { callers, corrected, unattended, isServed, watches: workspace.watches };
    return (await import('./temporal/follow.ts')).runOnCluster(
      workspace,
      cluster,
      { id, plan, machine, start },
      driver,
    );
  }
  const { leaveSoon, leaveNow } = interruptions;
  const inherited = { corrected, unattended, isServed, leaveSoon, leaveNow };
  const runWorkflow = childRunner(workspace, [...callers, plan.name], inherited);
  const runFlow = flowRunner(workspace, { callers: [...callers, plan.name], isServed });
  const mustQueue = leaveSoon !== undefined && callers.length === 0;
  await new EmbeddedHost({ ...run, plan, observer, runWorkflow, runFlow, mustQueue }).drive(interruptions, halt);
  return runDocument({ id, workflow: plan.name, interrupted: false }, machine.states);
}

export function flowRunner(
  workspace: Workspace,
  task: { callers: string[]; isServed?: boolean; label?: string },
): AttemptHost['runFlow'] {
  return async (call, from) => (await import('./flows.ts')).runFlowTask(workspace, call, from, task);
}

export function childRunner(
  workspace: Workspace,
  callers: string[],
  { corrected, unattended, isServed, ...leaving }: Inherited = {},
): AttemptHost['runWorkflow'] {
  return async ({ name, passed, id }, { signal, kill, log, followsCrash }) => {
    if (callers.includes(name)) {
      throw new Failure(
        `These workflows run each other in a cycle: ${[...callers, name].join(' runs ')}.`,
        'Remove one of the calls.',
      );
    }
    const store = await workspace.store();
    const driver: Driver = {
      observer: {},
      interruptions: { stop: signal, abort: kill, ...leaving },
      callers,
      isServed,
    };
    const [earlier] = await store.listRuns({ limit: 1, id });
    if (earlier?.holder === CLUSTER) await (await import('./temporal/follow.ts')).rejoin(workspace, id, driver);
    let run = earlier && (await readDocument(store, await untilLetGo(store, earlier, signal)));
    log(`${run ? 'Going on with' : 'Starting'} "${name}" as the run ${id}.`);
    // With nobody to judge, a crash is no reason to repeat what failed or may have taken effect.
    const isUnjudged = unattended && followsCrash;
    if (!run) {
      const sources = isServed ? await staleSourcesOf(store, name) : undefined;
      run = await startRun(workspace, { target: { name }, params: [], passed }, driver, id, sources);
    } else if (isUnjudged ? run.interrupted : run.status !== 'SUCCEEDED') {
      run = await resumeRun(workspace, id, { corrected, unattended: isUnjudged }, driver);
    }
    if (run.status !== 'SUCCEEDED')
      throw new Failure(`The run ${id} of "${name}" ended ${run.status}. ${run.error ?? ''}`);
    const variables =
      joinVariables(await store.readStates<TaskState>(id)).find(({ path }) => path === '')?.variables ?? [];
    return new Map(
      variables.flatMap((variable) => (variable.value ? [[variable.name.toLowerCase(), variable.value]] : [])),
    );
  };
}
