// Makes a text say what is wanted, by mending its first difference until none is left.
import { type Data, type Entries, entriesOf, isMap, isSame } from './data.ts';
import { MERGE, type Member, read, type Written } from './read.ts';
import { Splices } from './splices.ts';

const MOST_STEPS = 5000;

const sizeOf = (data: Data): number => (isMap(data) ? data.size : Array.isArray(data) ? data.length : 0);

class Mender {
  constructor(private splices: Splices) {}

  /** Whether it can be mended member by member. */
  private isAlike({ data, members = [] }: Written, wanted: Data): boolean {
    return members.length > 0 && sizeOf(wanted) > 0 && isMap(data) === isMap(wanted);
  }

  root(root: Written, wanted: Entries): string | undefined {
    if (isSame(entriesOf(root.data), wanted)) return undefined;
    return this.isAlike(root, wanted) ? this.map(root, wanted) : this.splices.whole(root, wanted);
  }

  private member(member: Member, wanted: Data, inBrackets = false): string | undefined {
    const { value } = member;
    if (isSame(value.data, wanted)) return undefined;
    if (!this.isAlike(value, wanted)) return this.splices.replace(member, wanted, inBrackets);
    return isMap(wanted) ? this.map(value, wanted) : this.list(value, wanted as Data[]);
  }

  private list(list: Written, wanted: Data[]): string | undefined {
    const { members = [], inBrackets = false } = list;
    for (let index = 0; index < Math.max(members.length, wanted.length); index++) {
      const [member, next, item] = [members[index], members[index + 1], wanted[index]];
      if (member && isSame(member.value.data, item)) continue;
      if (members.length > wanted.length) return this.splices.remove(list, index);
      if (!member || members.length < wanted.length) return this.splices.insert(list, index, index, item ?? null);
      const isSwap = next && isSame(next.value.data, item) && isSame(member.value.data, wanted[index + 1]);
      const mended = isSwap
        ? this.splices.swap(member, next, inBrackets)
        : this.member(member, item ?? null, inBrackets);
      if (mended !== undefined) return mended;
    }
    return undefined;
  }

  private map(map: Written, wanted: Entries): string | undefined {
    const { splices } = this;
    const { members = [], inBrackets = false } = map;
    const [held, keys] = [entriesOf(map.data), [...wanted.keys()]];
    const places = new Map(members.map(({ key }, index) => [key, index]));
    const merge = places.get(MERGE);
    const gone = members.findIndex(({ key }) => key !== MERGE && !wanted.has(String(key)));
    const successor = keys[gone];
    if (successor !== undefined && !held.has(successor)) {
      return splices.rename(members[gone] as Member, successor, inBrackets);
    }
    // What a merge brings in needs no entry of its own.
    const added = keys.findIndex((key) => !places.has(key) && !isSame(held.get(key), wanted.get(key)));
    const unwanted = [...held.keys()].some((key) => !wanted.has(key)) ? (gone < 0 ? merge : gone) : undefined;
    if (unwanted !== undefined && members.length > 1) return splices.remove(map, unwanted);
    const key = keys[added < 0 && unwanted !== undefined ? 0 : added];
    if (key !== undefined) {
      return splices.insert(map, merge === undefined ? added : members.length, key, wanted.get(key) ?? null);
    }
    for (const [index, member] of members.entries()) {
      const due = merge === undefined ? members[places.get(keys[index] ?? '') ?? index] : member;
      if (due && due !== member) return splices.swap(member, due, inBrackets);
    }
    // From the last to the first, each change leaves the places of the others as they were read.
    let text: string | undefined;
    for (const member of members.toReversed()) {
      const value = wanted.get(String(member.key));
      text = (value === undefined ? undefined : this.member(member, value, inBrackets)) ?? text;
      if (text !== undefined) this.splices = new Splices(text);
    }
    return text;
  }
}

/** Comments, order, quotes and the lines that are not concerned stay as they are. */
export function rewrite(text: string, wanted: Entries): string {
  let current = text.endsWith('\n') ? text : `${text}\n`;
  for (let step = 0; step < MOST_STEPS; step++) {
    const reading = read(current);
    if (!reading) break;
    const mended = new Mender(new Splices(current)).root(reading.root, wanted);
    if (mended === undefined) return step === 0 ? text : current;
    if (mended === current) break;
    current = mended;
  }
  throw new Error('The forms cannot make that change in the way this file is written. Make it in the YAML.');
}
