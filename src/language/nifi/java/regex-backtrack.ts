// Matches what RE2 cannot: look-around, back-references and possessive groups. It counts its steps, and gives up.
import { Failure } from '../../../common/failure.ts';
import { isLineEnd } from './regex-linear.ts';
import type { Instruction, Program } from './regex-program.ts';
import type { Anchor } from './regex-tree.ts';

const FREE_STEPS = 5_000_000;
const STEPS_PER_CHARACTER = 100;
const MOST_CHOICES = 3 * 5_000_000;
const WORD = /[\p{L}\p{Nd}_]/u;
const ANYWHERE = -1;

export class Backtracker {
  private readonly instructions: Instruction[];
  private readonly slots: number[];
  /** Triples: an instruction and the range of positions at which to retry it, or ~slot and the value to restore. */
  private readonly choices: number[] = [];
  private steps: number;
  private searchStart = 0;

  constructor(
    program: Program,
    private readonly text: string,
  ) {
    this.instructions = program.instructions;
    this.slots = new Array(program.slots);
    this.steps = FREE_STEPS + STEPS_PER_CHARACTER * text.length;
  }

  /** The start and end of each group, or -1. The next search overwrites them. */
  search(from: number, whole: boolean): number[] | undefined {
    const { text, slots } = this;
    this.searchStart = from;
    slots.fill(-1);
    for (let start = from; start <= (whole ? from : text.length); start += this.widthAt(start)) {
      const end = this.run(0, start, whole ? text.length : ANYWHERE);
      if (end < 0) continue;
      this.choices.length = 0;
      [slots[0], slots[1]] = [start, end];
      return slots;
    }
    return undefined;
  }

  private widthAt(index: number): number {
    return (this.text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  }

  /** Where the match ends, or -1. */
  private run(start: number, position: number, mustEnd: number): number {
    const { instructions, text, slots, choices } = this;
    const floor = choices.length;
    let next = start;
    let at = position;
    for (;;) {
      if (--this.steps < 0 || choices.length > MOST_CHOICES) {
        throw new Failure(
          'The pattern takes too many steps on this text.',
          'Avoid a repetition inside a repetition, or write it without look-around, back-references and "$".',
        );
      }
      const step = instructions[next++] as Instruction;
      switch (step.kind) {
        case 'one':
          at = at < text.length && step.accepts(text.codePointAt(at) as number) ? at + this.widthAt(at) : -1;
          break;
        case 'run': {
          let count = 0;
          let shortest = at;
          while (count < step.most && at < text.length) {
            const code = text.codePointAt(at) as number;
            if (!step.accepts(code)) break;
            at += code > 0xffff ? 2 : 1;
            if (++count === step.least) shortest = at;
          }
          this.steps -= count;
          if (count < step.least) at = -1;
          else if (at > shortest) choices.push(next, shortest, this.before(at));
          break;
        }
        case 'split':
          choices.push(step.second, at, at);
          next = step.first;
          break;
        case 'jump':
          next = step.to;
          break;
        case 'save':
          choices.push(~step.slot, 0, slots[step.slot] as number);
          slots[step.slot] = at;
          break;
        case 'progress':
          if (slots[step.slot] === at) next = step.exit;
          break;
        case 'anchor':
          if (!this.holds(step, at)) at = -1;
          break;
        case 'backReference':
          at = this.repeated(step.group, step.folds, at);
          break;
        case 'inner':
          at = this.inner(step, next, at);
          next = step.next;
          break;
        case 'done':
          if (mustEnd === ANYWHERE || at === mustEnd) return at;
          at = -1;
      }
      while (at < 0) {
        if (choices.length === floor) return -1;
        const last = choices.pop() as number;
        const first = choices.pop() as number;
        next = choices.pop() as number;
        if (next < 0) slots[~next] = last;
        else {
          at = last;
          if (last > first) choices.push(next, first, this.before(last));
        }
      }
    }
  }

  private before(index: number): number {
    return index - this.widthAt(index - 2);
  }

  private inner({ manner, negated, reach }: Extract<Instruction, { kind: 'inner' }>, body: number, at: number): number {
    const { choices } = this;
    const floor = choices.length;
    let end = -1;
    if (manner !== 'behind') end = this.run(body, at, ANYWHERE);
    else for (let start = at; end < 0 && start >= Math.max(0, at - reach); start--) end = this.run(body, start, at);
    // The body is never entered again, so only what restores its groups is kept.
    const left = choices.splice(floor);
    for (let index = 0; index < left.length; index += 3)
      if ((left[index] as number) < 0) choices.push(left[index] as number, 0, left[index + 2] as number);
    if (manner === 'atomic') return end;
    return end < 0 === negated ? at : -1;
  }

  private repeated(group: number, folds: boolean, at: number): number {
    const end = this.slots[2 * group + 1] ?? -1;
    if (end < 0) return -1;
    const wanted = this.text.slice(this.slots[2 * group], end);
    const found = this.text.slice(at, at + wanted.length);
    this.steps -= wanted.length >> 3;
    return found === wanted || (folds && found.toLowerCase() === wanted.toLowerCase()) ? at + wanted.length : -1;
  }

  private holds({ at: place, unix }: Anchor, at: number): boolean {
    const { text } = this;
    if (place === 'start') return at === 0;
    if (place === 'end') return at === text.length;
    if (place === 'lastMatch') return at === this.searchStart;
    if (place === 'boundary' || place === 'noBoundary')
      return (WORD.test(text[at - 1] ?? '') !== WORD.test(text[at] ?? '')) === (place === 'boundary');
    if (!unix && text[at - 1] === '\r' && text[at] === '\n') return false;
    const endsLine = (index: number): boolean => (unix ? text[index] === '\n' : isLineEnd(text.charCodeAt(index)));
    if (place === 'lineStart') return at < text.length && (at === 0 || endsLine(at - 1));
    if (at === text.length) return true;
    const isLast = at === text.length - 1 || (!unix && at === text.length - 2 && text.endsWith('\r\n'));
    return endsLine(at) && (place === 'lineEnd' || isLast);
  }
}
