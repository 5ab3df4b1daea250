import { BadCall, Failure, messageOf } from '../common/failure.ts';
import type { Progress } from '../connectors/connector.ts';
import { compileProject } from '../definition/compile.ts';
import { Problems } from '../definition/problems.ts';
import type { ConnectionContext } from '../tasks/task.ts';
import { Machine } from '../workflow/machine.ts';
import type { Scope } from '../workflow/scope.ts';
import { Binder } from './bind.ts';
import type { Interruptions } from './observer.ts';
import { newRunId } from './run-id.ts';
import type { Workspace } from './workspace.ts';

export interface Reporter {
  log(line: string): void;
  progress(progress: Progress): void;
}

/** Does work on a project's connections outside any run. Nothing is recorded. */
export async function runStandalone<Result>(
  workspace: Workspace,
  { stop, abort }: Interruptions,
  reporter: Reporter,
  work: (context: ConnectionContext) => Promise<Result>,
): Promise<Result> {
  const { root, secrets, ports } = workspace;
  const problems = new Problems();
  const plan = compileProject(workspace.project(problems), problems);
  problems.throwErrors();

  const id = newRunId();
  const scope = (): Scope => {
    const machine = new Machine(plan, { id, root, params: [] }, [], ports);
    machine.previewVariables(Date.now(), {});
    return machine.task('').scope;
  };
  const binder = new Binder(scope, secrets, plan.connections);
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
    const message = stop.aborted ? 'It was stopped.' : secrets.mask(messageOf(error));
    throw error instanceof BadCall ? new BadCall(message) : new Failure(message);
  }
}
