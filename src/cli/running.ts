import { relative } from 'node:path';
import { BadCall } from '../common/failure.ts';
import { type TaskPlan, tasksWithin } from '../definition/plan.ts';
import { formatProblem } from '../definition/problems.ts';
import { findRoot } from '../definition/sources.ts';
import { dryRunOf } from '../runtime/dry-run.ts';
import { findRun } from '../runtime/history.ts';
import { outline } from '../runtime/inventory.ts';
import { type Call, IsFlow, loadCall } from '../runtime/load.ts';
import { type Driver, resumeRun, startRun } from '../runtime/runs.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import type { RunDocument } from '../workflow/document.ts';
import { isLiveTerminal, print, printJson, write } from './output.ts';
import { withInterruptions } from './signals.ts';
import { liveView } from './views/live-view.ts';
import { plainView } from './views/plain-view.ts';
import { describeDryRun } from './views/plan-view.ts';
import { targetOf, withWorkspace } from './workspace.ts';

export interface RunOptions extends WorkspaceOptions {
  param?: string[];
  paramFile?: string;
  task?: string;
  from?: string;
  for?: string;
  dryRun?: boolean;
  json?: boolean;
}

export interface ResumeOptions extends WorkspaceOptions {
  corrected?: boolean;
  json?: boolean;
}

export function splitParam(param: string): [name: string, text: string] {
  const equals = param.indexOf('=');
  if (equals < 1) throw new BadCall(`--param "${param}" is not a name and a value.`, 'Write --param name=value.');
  return [param.slice(0, equals).trim(), param.slice(equals + 1)];
}

async function watch(
  workspace: Workspace,
  json: boolean | undefined,
  drive: (driver: Driver) => Promise<RunDocument>,
): Promise<void> {
  const stream = json ? process.stderr : process.stdout;
  const { root, environment } = workspace;
  const where = `${root === findRoot('.') ? '' : ` --project ${relative('.', root)}`}${environment ? ` --env ${environment}` : ''}`;
  const view = (isLiveTerminal(stream) ? liveView : plainView)(stream, where);
  let run: RunDocument | undefined;
  try {
    run = await withInterruptions((interruptions) => drive({ observer: view, interruptions }));
  } finally {
    view.close(run);
  }
  if (json) printJson(run);
  // A stop is how watching ends.
  if (run.status !== 'SUCCEEDED' && !(workspace.watches && run.status === 'STOPPED')) process.exitCode = 1;
}

export function run(target: string, options: RunOptions): Promise<void> {
  return withWorkspace(options, target, async (workspace) => {
    const picked = options.task ?? options.from;
    const call: Call = {
      target: targetOf(workspace, target),
      params: (options.param ?? []).map(splitParam),
      paramFile: options.paramFile,
      scheduledFor: options.for,
      selection:
        picked === undefined ? undefined : { mode: options.task === undefined ? 'from' : 'only', path: picked },
    };
    await runWorkflow(workspace, call, options).catch(async (error: unknown) => {
      if (!(error instanceof IsFlow)) throw error;
      await (await import('./flows.ts')).runFlowCommand(workspace, call, options);
    });
  });
}

async function runWorkflow(workspace: Workspace, call: Call, options: RunOptions): Promise<void> {
  if (options.watch) {
    const { name, root } = outline(workspace, call.target);
    const follows = (task?: TaskPlan) => task?.kind === 'replicate' && /\bcdc\b/i.test(JSON.stringify(task.options));
    if (![...tasksWithin(root)].some((chain) => follows(chain.at(-1))))
      throw new BadCall(`--watch is for flows and for the mode "cdc", and "${name}" has neither.`, 'Leave it out.');
  }
  if (!options.dryRun) return watch(workspace, options.json, (driver) => startRun(workspace, call, driver));

  const result = await dryRunOf(workspace, loadCall(workspace, call));
  for (const warning of result.warnings) write(process.stderr, `${formatProblem(warning)}\n`);
  if (!options.json) return print(...describeDryRun(result));
  const tasks = Array.from(tasksWithin(result.plan.root), (chain) => ({
    name: chain.map(({ name }) => name).join('.'),
    kind: chain.at(-1)?.kind,
    after: chain.at(-1)?.after.map(({ from }) => from),
    ...result.sessions.get(chain.at(-1) as TaskPlan),
  }));
  printJson({
    workflow: result.plan.name,
    tasks: tasks.filter(({ name }) => !result.skipped.has(name)),
    values: result.values,
  });
}

export function resume(id: string, options: ResumeOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const { run: found } = await findRun(workspace, id);
    await watch(workspace, options.json, (driver) =>
      resumeRun(workspace, found.id, { corrected: options.corrected }, driver),
    );
  });
}
