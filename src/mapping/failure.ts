import { Failure } from '../common/failure.ts';
import { DefinitionError } from '../definition/problems.ts';

/** A failure that names its step already. */
export class StepFailure extends Failure {}

/** Names the step in whatever failure its work has. */
export function inStep<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  return work().catch((error: unknown) => {
    const isBare = error instanceof Failure && !(error instanceof StepFailure || error instanceof DefinitionError);
    throw isBare ? new StepFailure(`The step "${name}" failed. ${error.problem}`, error.fix).of(error.kind) : error;
  });
}
