// Calls of stored procedures. An expression cannot wait, so a call that has no answer yet abandons its port,
// which is evaluated again with the answers so far.
import { Abort } from '../../language/expression/sql/index.ts';
import type { Native } from '../../language/expression/types.ts';
import { StepFailure } from '../failure.ts';
import type { Routine } from '../lookups/routine.ts';

type Call = (args: Native[]) => Promise<Native>;

export interface Procedure extends Pick<Routine, 'signature'> {
  connected<Result>(work: (call: Call) => Promise<Result>): Promise<Result>;
}

class Unanswered {
  constructor(
    readonly procedure: Procedure,
    readonly args: Native[],
  ) {}
}

export class Calls {
  readonly procedures = new Set<Procedure>();
  private readonly open = new Map<Procedure, Call>();
  private answers: Native[] = [];
  private asked = 0;

  /** What an expression calls. */
  caller(procedure: Procedure): (args: Native[]) => Native {
    this.procedures.add(procedure);
    return (args) => {
      if (this.asked < this.answers.length) return this.answers[this.asked++] as Native;
      throw new Unanswered(procedure, args);
    };
  }

  connected<Result>(work: () => Promise<Result>, [procedure, ...others] = [...this.procedures]): Promise<Result> {
    if (!procedure) return work();
    return procedure.connected((call) => {
      this.open.set(procedure, call);
      return this.connected(work, others);
    });
  }

  async answer(evaluate: () => void): Promise<void> {
    for (this.answers = []; ; ) {
      try {
        this.asked = 0;
        return evaluate();
      } catch (error) {
        // No later row may call anything.
        if (error instanceof Abort) throw new StepFailure(`ABORT ended the session: ${error.message}`);
        if (!(error instanceof Unanswered)) throw error;
        this.answers.push(await (this.open.get(error.procedure) as Call)(error.args));
      }
    }
  }
}
