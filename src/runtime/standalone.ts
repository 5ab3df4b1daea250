import { BadCall, Failure, messageOf } from '../common/failure.ts';
import type { Progress } from '../connectors/connector.ts';
import { compileProject } from '../definition/compile.ts';
import type { WorkflowPlan } from '../definition/plan.ts';
import { Problems } from '../definition/problems.ts';
import type { ConnectionContext } from '../tasks/task.ts';
import { Machine } from '../workflow/machine.ts';
import type { Scope } from '../workflow/scope.ts';
import { Binder } from './bind.ts';
import type { Stopping } from './observer.ts';
import { newRunId } from './run-id.ts';
import type { Workspace } from './workspace.ts';

export interface Reporter {
  log(line: string): void;
  progress(progress: Progress): void;
}

/** A plan's declared variables, outside any run. */
export function projectScope({ root, ports }: Workspace, plan: WorkflowPlan): Scope {
  // Nobody can give a required variable here, and only a text that uses one should mind.
  const variables = plan.root.graph.variables.map((variable) => ({ ...variable, required: false }));
  const bare = { ...plan, root: { ...plan.root, graph: { variables, tasks: [] } } };
  const machine = new Machine(bare, { id: '', root, params: [] }, [], ports);
  machine.previewVariables(Date.now(), {});
  return machine.task('').scope;
}

/** Fills in text from them. */
export function projectBinder(workspace: Workspace, plan: WorkflowPlan): Binder {
  return new Binder(() => projectScope(workspace, plan), workspace, plan.connections);
}

/** What work outside any run fails with. */
export function maskedFailure(error: unknown, { secrets }: Workspace, stop: AbortSignal): Failure {
  const message = stop.aborted ? 'It was stopped.' : secrets.mask(messageOf(error));
  return error instanceof BadCall ? new BadCall(message) : new Failure(message);
}

/** Does work on a project's connections outside any run. Nothing is recorded. */
export async function runStandalone<Result>(
  workspace: Workspace,
  { stop, abort }: Stopping,
  reporter: Reporter,
  work: (context: ConnectionContext) => Promise<Result>,
): Promise<Result> {
  const { root, secrets } = workspace;
  const problems = new Problems();
  const plan = compileProject(workspace.project(problems), problems);
  problems.throwErrors();

  const id = newRunId();
  const binder = projectBinder(workspace, plan);
  try {
    return await work({
      root,
      signal: stop,
      kill: abort,
      tag: id,
      followsCrash: false,
      log: (line) => reporter.log(secrets.mask(line)),
      progress: reporter.progress,
      connection: (name) => binder.connection(String(binder.options(name))),
    });
  } catch (error) {
    throw maskedFailure(error, workspace, stop);
  }
}
