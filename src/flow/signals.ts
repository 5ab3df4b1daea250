// What wait, notify and detect_duplicate share.
import { Failure } from '../common/failure.ts';
import { text } from '../definition/fields.ts';
import type { Expression } from './expressions.ts';
import type { Item } from './item.ts';

export const cacheName = text
  .prefault('default')
  .meta({ description: "Any name. The flow's processors that give the same one share a cache, kept with the flow." });

export interface Signal {
  counters: [name: string, count: number][];
  attributes: [name: string, value: string][];
  /** How many more items the last release lets through. */
  releasable: number;
}

export const signalsIn = (cache: string): string => `signals ${cache}`;

export function keyFrom(written: Expression, item: Item): string {
  const key = written.evaluate(item);
  if (key.trim() !== '') return key;
  throw new Failure(`${written.text} gives an empty identifier.`, 'Set the attribute that it reads.');
}

export function parseWhole(written: string): number {
  if (/^\s*-?\d{1,15}\s*$/.test(written)) return Number(written);
  throw new Failure(`"${written}" is not a whole number.`, 'Write digits only.');
}
