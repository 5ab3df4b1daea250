// Which tasks and processors a test stands in for, and which it lets run.
import { Failure } from '../../common/failure.ts';
import type { ActFields, Outcome } from '../schema.ts';

/** `each[2].load` is also `each.load`. */
export const withoutRounds = (name: string): string => name.replace(/\[\d+\](?=\.|$)/g, '');

export const isPattern = (name: string): boolean => name.includes('*');

function patternOf(written: string): (name: string) => boolean {
  const pattern = new RegExp(`^${written.replace(/[\\^$.+?()[\]{}|]/g, '\\$&').replace(/\*+/g, '.*')}$`);
  return (name) => pattern.test(name);
}

export class Casting {
  /** What the test has left undecided. It cannot pass, whatever it expects. */
  readonly gaps = new Set<string>();
  private readonly calls = new Map<string, number>();

  constructor(
    private readonly act: Pick<ActFields, 'stand_in' | 'real'>,
    private readonly onGap: () => void,
  ) {}

  /**
   * Gives the next outcome at each call, or is undefined for one that really runs.
   * A name counts before a pattern, and a pattern stands in only for what could reach outside the test.
   */
  standInFor(name: string, kind: string, isContained: boolean): (() => Outcome) | undefined {
    const { stand_in = {}, real = [] } = this.act;
    const written = Object.keys(stand_in);
    const named = [name, withoutRounds(name)].find((each) => written.includes(each));
    if (named === undefined && (isContained || this.isListed(name, real, false))) return undefined;
    const key = named ?? written.find((each) => isPattern(each) && patternOf(each)(name));
    if (key === undefined) return this.isReal(name) ? undefined : () => this.refuse(name, kind);
    const outcomes = stand_in[key] ?? [];
    return () => {
      const call = this.calls.get(name) ?? 0;
      this.calls.set(name, call + 1);
      return outcomes[Math.min(call, outcomes.length - 1)] ?? {};
    };
  }

  isReal(name: string): boolean {
    return this.isListed(name, this.act.real ?? [], true);
  }

  refuse(name: string, kind: string, mayStandIn = true): never {
    const plain = withoutRounds(name);
    const gap = new Failure(
      `"${plain}" (${kind}) could reach outside the test.`,
      `${mayStandIn ? `Add "${plain}: succeeds" under "stand_in", or list` : 'List'} it under "real".`,
    );
    this.gaps.add(gap.message);
    this.onGap();
    throw gap;
  }

  private isListed(name: string, list: string[], byPattern: boolean): boolean {
    return list.some((each) =>
      isPattern(each) ? byPattern && patternOf(each)(name) : [name, withoutRounds(name)].includes(each),
    );
  }
}
