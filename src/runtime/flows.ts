// Loads and runs flows. Nothing imports this file until a flow is needed.
import { join } from 'node:path';
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { WorkContext } from '../connectors/connector.ts';
import type { Definition } from '../definition/catalog.ts';
import { Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import type { Sources } from '../definition/sources.ts';
import type { FlowPlan } from '../flow/definition/plan.ts';
import { readFlow } from '../flow/definition/read-flow.ts';
import { runFlow } from '../flow/engine/engine.ts';
import type { FlowDocument, FlowHost } from '../flow/engine/host.ts';
import type { Value } from '../language/value.ts';
import { Binder } from './bind.ts';
import { staleSourcesOf } from './last-good.ts';
import type { Call } from './load.ts';
import { newRunId } from './run-id.ts';
import { childRunner } from './runs.ts';
import type { Workspace } from './workspace.ts';

export interface FlowCall {
  target: Call['target'];
  params: [name: string, text: string][];
}

export type FlowDriver = Pick<FlowHost, 'isWatching' | 'stop' | 'abort' | 'log' | 'started'> & {
  /** The workflows whose tasks led to this run. */
  callers?: string[];
  /** Where its queues are, if not in the project's state folder. */
  folder?: string;
};

export function findFlow({ catalog }: Project, target: Call['target'], problems: Problems): Definition {
  const file = 'file' in target ? catalog.file(target.file) : catalog.find(['flow'], target.name, problems);
  const definition = file && catalog.load(file, problems);
  problems.throwErrors();
  if (definition?.kind === 'flow') return definition;
  if ('file' in target) throw new BadCall(`${target.file} is not a flow.`, 'Give the file of one.');
  throw new BadCall(`There is no flow "${target.name}" in this project.`, catalog.suggest(['flow'], target.name));
}

export function flowFolder(workspace: Workspace, name: string): string {
  return join(workspace.stateFolder, 'flows', name);
}

export function loadFlow(workspace: Workspace, { target, params }: FlowCall, sources?: Sources): FlowPlan {
  const { secrets, ports } = workspace;
  const problems = new Problems();
  const project = workspace.project(problems, sources);
  const definition = findFlow(project, target, problems);
  for (const text of [definition.node.file.text, ...params.flat()]) secrets.watch(text);
  const plan = readFlow(project, definition, problems, {
    params: new Map(params),
    secret: (name) => secrets.reveal({ type: 'string', text: `{secret:${name}}`, secrets: [name] }).text ?? '',
    env: ports.environment,
  });
  try {
    problems.throwErrors();
  } catch (error) {
    throw error instanceof BadCall ? new BadCall(secrets.mask(error.message)) : error;
  }
  const { names } = plan.parameters;
  const unknown = params.find(([name]) => !names.has(name))?.[0];
  if (unknown === undefined) return plan;
  const fix = names.size > 0 ? suggest(unknown, names) : 'Declare it under "parameters".';
  throw new BadCall(`"${plan.name}" has no parameter "${unknown}".`, fix);
}

export function startFlow(
  workspace: Workspace,
  plan: FlowPlan,
  { callers = [], folder = flowFolder(workspace, plan.name), ...driver }: FlowDriver,
): Promise<FlowDocument> {
  const { root, secrets } = workspace;
  const runChild = childRunner(workspace, callers);
  return (workspace.rehearsal ?? { runFlow }).runFlow(plan, {
    ...driver,
    id: newRunId(),
    root,
    folder,
    vault: secrets.longest > 0 ? secrets : undefined,
    mask: (text) => secrets.mask(text),
    connection: new Binder(() => plan.parameters, workspace, plan.connections).connection,
    newRunId,
    async runWorkflow({ name, params, id }, context) {
      const passed = params.map(([key, text]): [string, Value] => [key, secrets.conceal({ type: 'untyped', text })]);
      const variables = await runChild({ name, passed, id }, context);
      return new Map(Array.from(variables, ([key, value]) => [key, secrets.reveal(value).text ?? '']));
    },
  });
}

/** Runs it here, or on the cluster if there is one. A task gives its `tag` and its `label`. */
export async function runCalledFlow(
  workspace: Workspace,
  call: FlowCall,
  driver: (plan: FlowPlan) => FlowDriver,
  { sources, tag = newRunId(), label }: { sources?: Sources; tag?: string; label?: string } = {},
): Promise<FlowDocument> {
  const plan = loadFlow(workspace, call, sources);
  const cluster = await workspace.cluster();
  const driving = driver(plan);
  if (!cluster) return startFlow(workspace, plan, driving);
  const project = workspace.project(new Problems(), sources);
  const { file } = findFlow(project, call.target, new Problems()).node;
  const wanted = {
    files: project.file ? [file, project.file] : [file],
    params: call.params.map(([name, text]): [string, Value] => [
      name,
      workspace.secrets.conceal({ type: 'string', text }),
    ]),
    stopped: [],
    isWatching: driving.isWatching,
    callers: driving.callers ?? [],
    label: plan.runsOn ?? label ?? plan.defaultRunsOn,
    follower: tag,
  };
  return (await import('./temporal/flows/following.ts')).followFlow(workspace, cluster, plan.name, wanted, driving);
}

export async function runFlowTask(
  workspace: Workspace,
  call: FlowCall,
  { signal, kill, log, tag }: WorkContext,
  { callers, isServed, label }: { callers: string[]; isServed?: boolean; label?: string },
): Promise<FlowDocument> {
  const { target } = call;
  const sources =
    isServed && 'name' in target ? await staleSourcesOf(await workspace.store(), target.name, 'staleFlows') : undefined;
  const driver: FlowDriver = {
    isWatching: false,
    stop: signal,
    abort: kill,
    log: (processor, line) => log(processor ? `${processor}: ${line}` : line),
    callers,
  };
  return runCalledFlow(workspace, call, () => driver, { sources, tag, label });
}
