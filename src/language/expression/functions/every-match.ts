// Finds one match after another in time that grows with the text. RE2 alone does not: before it settles for the `a` of
// `a*b|a` it reads on to the end of the a's, and it does so again for every match.
import type { RE2JS } from 're2js';
import { Failure } from '../../../common/failure.ts';

/** The start and end of the whole match, then of each group; -1 for a group that took no part. */
export type Spans = number[];

interface Instruction {
  op: number;
  out: number;
  arg: number;
  matchRune(code: number): boolean;
  constructor: Record<'ALT' | 'ALT_MATCH' | 'CAPTURE' | 'EMPTY_WIDTH' | 'MATCH' | 'NOP' | 'FAIL', number>;
}

const isWordAt = (text: string, at: number): boolean => /\w/.test(text.charAt(at));

/** As RE2 numbers them: the starts and ends of a line and of the text, a word's edge, and no word's edge. */
function assertionsAt(text: string, at: number): number {
  const before = at === 0 ? 1 | 4 : text[at - 1] === '\n' ? 1 : 0;
  const after = at === text.length ? 2 | 8 : text[at] === '\n' ? 2 : 0;
  return before | after | (isWordAt(text, at - 1) === isWordAt(text, at) ? 32 : 16);
}

const MOST_STATES = 2 ** 30;
const widthAt = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

/** Backtracks through RE2's compiled program, and remembers from match to match the states that led nowhere. */
export function* everyMatch(pattern: RE2JS, text: string): Generator<Spans> {
  const { inst: program, start } = pattern.re2().prog as { inst: Instruction[]; start: number };
  if (program.length * text.length > MOST_STATES) {
    throw new Failure('The pattern and the text are too long together.', 'Shorten the pattern, or split the text.');
  }
  const { ALT, ALT_MATCH, CAPTURE, EMPTY_WIDTH, MATCH, NOP, FAIL } = (program[0] as Instruction).constructor;
  const bytesPerPlace = Math.ceil(program.length / 8);
  const tried = new Uint8Array(bytesPerPlace * (text.length + 1));

  function matchFrom(from: number): Spans | undefined {
    const spans = new Array<number>(2 * pattern.groupCount() + 2).fill(-1);
    // Pairs of an instruction and a place, or of a negated index into `spans` and the value to put back.
    const pending = [start, from];
    while (pending.length > 0) {
      const [at, index] = [pending.pop() as number, pending.pop() as number];
      if (index < 0) {
        spans[-index] = at;
        continue;
      }
      const [byte, bit] = [at * bytesPerPlace + (index >> 3), 1 << (index & 7)];
      if ((tried[byte] as number) & bit) continue;
      tried[byte] = (tried[byte] as number) | bit;
      const instruction = program[index] as Instruction;
      const { op, out, arg } = instruction;
      if (op === MATCH) return [from, at, ...spans.slice(2)];
      if (op === ALT || op === ALT_MATCH) pending.push(arg, at, out, at);
      else if (op === CAPTURE) {
        pending.push(-arg, spans[arg] as number, out, at);
        spans[arg] = at;
      } else if (op === NOP || op === EMPTY_WIDTH) {
        if (op === NOP || (arg & ~assertionsAt(text, at)) === 0) pending.push(out, at);
      } else if (op !== FAIL && at < text.length && instruction.matchRune(text.codePointAt(at) as number)) {
        pending.push(out, at + widthAt(text, at));
      }
    }
    return undefined;
  }

  for (let from = 0; from <= text.length; ) {
    const spans = matchFrom(from);
    const end = spans?.[1] ?? from;
    // The states at a match's end did lead somewhere, and the next match may need them.
    if (spans) tried.fill(0, end * bytesPerPlace, (end + 1) * bytesPerPlace);
    if (spans) yield spans;
    from = end > from ? end : from + widthAt(text, from);
  }
}
