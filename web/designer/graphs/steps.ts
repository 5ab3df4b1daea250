// A mapping's step names those whose rows it takes, as `step` or `step.group`.
import { type Declared, declaredAs, kindIn } from '../forms/context.ts';
import { type Data, entriesOf, get, itemsOf, put, renameKey, textOf } from '../yaml/data.ts';
import { asPattern, type Graph, itemsAt, type Link, mapTexts } from './graph.ts';

const section = ['steps'];

const fromOf = (step: Data | undefined): string[] => itemsOf(get(step, 'from')).map(textOf);
const spelt = ({ from, output }: Link): string => (output ? `${from}.${output}` : from);

function withFrom(step: Data | undefined, from: string[]): Data {
  const written = get(step, 'from');
  const value = from.length > 1 || (from.length === 1 && Array.isArray(written)) ? from : from[0];
  return written !== undefined || value === undefined
    ? put(step, ['from'], value)
    : new Map([['from', value], ...entriesOf(step)]);
}

export function stepGraph(data: Data, kinds: Declared[]): Graph {
  const items = itemsAt(data, section);
  const setFrom = (to: string, change: (from: string[], step: Data | undefined) => string[]): Data => {
    const step = get(data, ...section, to);
    return put(data, [...section, to], withFrom(step, change(fromOf(step), step)));
  };
  return {
    noun: 'step',
    section,
    items,
    links: items.flatMap(({ name: to, entries }) =>
      fromOf(entries).map((written) => {
        const [from = '', output] = written.split(/\.(.*)/);
        return { from, to, output };
      }),
    ),
    // A step that has all its inputs gives up the last for the new one.
    link: (link) =>
      setFrom(link.to, (from, step) => {
        const most = declaredAs(kinds, kindIn(entriesOf(step), kinds))?.mostInputs ?? Infinity;
        return [...from.slice(0, most - 1), spelt(link)];
      }),
    unlink: (link) => setFrom(link.to, (from) => from.filter((written) => written !== spelt(link))),
    rename({ name: old }, name) {
      const steps = get(data, ...section);
      const kept = name === undefined ? entriesOf(put(steps, [old], undefined)) : renameKey(steps, old, name);
      const isOld = (written: string): boolean => written.split('.')[0] === old;
      const renamed = (written: string): string => (isOld(written) ? name + written.slice(old.length) : written);
      const call = new RegExp(`(?<=:LKP\\.)${asPattern(old)}(?=\\s*\\()`, 'giu');
      for (const [key, written] of kept) {
        let step = written;
        if (name !== undefined) {
          const inputs = get(step, 'mapplet', 'inputs');
          if (inputs) step = put(step, ['mapplet', 'inputs'], mapTexts(inputs, renamed));
          step = mapTexts(step, (text) => text.replace(call, () => name));
        }
        const from = fromOf(step);
        const changed = name === undefined ? from.filter((each) => !isOld(each)) : from.map(renamed);
        kept.set(key, from.some(isOld) ? withFrom(step, changed) : step);
      }
      return put(data, section, kept);
    },
  };
}
