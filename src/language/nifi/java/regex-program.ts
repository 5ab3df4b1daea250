// Compiles a pattern to the instructions of the backtracking matcher.
import { Failure } from '../../../common/failure.ts';
import { type Anchor, type CharacterSet, classSource, type RegexNode, type RegexTree } from './regex-tree.ts';

export type Accepts = (code: number) => boolean;

export type Instruction =
  | Anchor
  | Extract<RegexNode, { kind: 'backReference' }>
  | { kind: 'one'; accepts: Accepts }
  /** Takes as many characters as it can, then gives them back one by one. */
  | { kind: 'run'; accepts: Accepts; least: number; most: number }
  /** Goes on at `first`, and at `second` if that fails. */
  | { kind: 'split'; first: number; second: number }
  | { kind: 'jump'; to: number }
  | { kind: 'save'; slot: number }
  /** Leaves a loop whose last round took nothing. */
  | { kind: 'progress'; slot: number; exit: number }
  /** Its body follows it, and `next` follows the body. */
  | { kind: 'inner'; manner: 'atomic' | 'ahead' | 'behind'; negated: boolean; reach: number; next: number }
  | { kind: 'done' };

export interface Program {
  instructions: Instruction[];
  slots: number;
}

const MOST_INSTRUCTIONS = 100_000;

/** JavaScript's engine tests one character at a time, which cannot take long. */
function acceptor({ members, folds, unicode }: CharacterSet): Accepts {
  if (members.kind === 'range' && !folds) return (code) => code >= members.from && code <= members.to;
  const test = new RegExp(classSource(members, unicode), folds ? 'vi' : 'v');
  const known = new Uint8Array(256);
  return (code) => {
    if (code > 255) return test.test(String.fromCodePoint(code));
    known[code] ||= test.test(String.fromCharCode(code)) ? 1 : 2;
    return known[code] === 1;
  };
}

/** The most UTF-16 units that a node can match. */
function reach(node: RegexNode): number {
  if (node.kind === 'set') return 2;
  if (node.kind === 'sequence') return node.items.reduce((sum, item) => sum + reach(item), 0);
  if (node.kind === 'choice') return Math.max(...node.options.map(reach));
  if (node.kind === 'repeat') return node.most * reach(node.body) || 0;
  if (node.kind === 'group' || node.kind === 'atomic') return reach(node.body);
  return node.kind === 'backReference' ? Infinity : 0;
}

export function compileProgram({ root, groups }: RegexTree): Program {
  const instructions: Instruction[] = [];
  const acceptors = new Map<CharacterSet, Accepts>();
  let slots = 2 * groups + 2;
  let visits = 0;

  function add<Added extends Instruction>(instruction: Added): Added {
    instructions.push(instruction);
    return instruction;
  }

  function accepts(set: CharacterSet): Accepts {
    if (!acceptors.has(set)) acceptors.set(set, acceptor(set));
    return acceptors.get(set) as Accepts;
  }

  function repeat({ body, least, most, lazy }: Extract<RegexNode, { kind: 'repeat' }>): void {
    if (body.kind === 'set' && !lazy) return void add({ kind: 'run', accepts: accepts(body), least, most });
    for (let round = 0; round < least; round++) emit(body);
    const splits: { first: number; second: number }[] = [];
    const start = instructions.length;
    const optional = (): number => splits.push(add({ kind: 'split', first: instructions.length + 1, second: 0 }));
    if (most === Infinity) {
      optional();
      const { slot } = add({ kind: 'save', slot: slots++ });
      emit(body);
      add({ kind: 'progress', slot, exit: instructions.length + 2 });
      add({ kind: 'jump', to: start });
    } else {
      for (let round = least; round < most; round++) {
        optional();
        emit(body);
      }
    }
    const end = instructions.length;
    for (const split of splits) [split.first, split.second] = lazy ? [end, split.first] : [split.first, end];
  }

  function emit(node: RegexNode): void {
    if (++visits > MOST_INSTRUCTIONS)
      throw new Failure('The pattern repeats its groups more than 100,000 times in all.', 'Lower its counts.');
    if (node.kind === 'set') add({ kind: 'one', accepts: accepts(node) });
    else if (node.kind === 'backReference' && node.group > groups) add({ kind: 'one', accepts: () => false });
    else if (node.kind === 'anchor' || node.kind === 'backReference') add(node);
    else if (node.kind === 'sequence') node.items.forEach(emit);
    else if (node.kind === 'repeat') repeat(node);
    else if (node.kind === 'group') {
      add({ kind: 'save', slot: 2 * node.index });
      emit(node.body);
      add({ kind: 'save', slot: 2 * node.index + 1 });
    } else if (node.kind === 'choice') {
      const jumps = node.options.slice(0, -1).map((option) => {
        const split = add({ kind: 'split', first: instructions.length + 1, second: 0 as number });
        emit(option);
        split.second = instructions.length + 1;
        return add({ kind: 'jump', to: 0 as number });
      });
      emit(node.options.at(-1) as RegexNode);
      for (const jump of jumps) jump.to = instructions.length;
    } else {
      const manner = node.kind === 'atomic' ? 'atomic' : node.behind ? 'behind' : 'ahead';
      const inner = add({
        kind: 'inner',
        manner,
        negated: node.kind === 'look' && node.negated,
        reach: reach(node.body),
        next: 0 as number,
      });
      emit(node.body);
      inner.next = instructions.push({ kind: 'done' });
    }
  }

  emit(root);
  add({ kind: 'done' });
  return { instructions, slots };
}
