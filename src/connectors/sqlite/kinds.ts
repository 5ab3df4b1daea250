// A column may hold several kinds of value. Other systems get one type for them all, and another SQLite each as it is.
import type { Column } from '../types.ts';
import type { Affinity } from './types.ts';
import { type Binder, kindOf, type Stored, spellAny } from './values.ts';

export const SEVERAL_KINDS = { system: 'sqlite', type: 'ANY' };

export const hasSeveralKinds = ({ native }: Column): boolean => native?.system === SEVERAL_KINDS.system;

/** The first letter of its kind, and then its text. */
export const spellWithKind = (value: Stored): string => kindOf(value)[0] + spellAny(value);

/** `usual` takes the text alone, where the column would convert the value anyway. */
export function binderWithKind(affinity: Affinity, usual: Binder): Binder {
  return (spelt) => {
    const [kind, text] = [spelt[0], spelt.slice(1)];
    if (kind === 'b') return Buffer.from(text.slice(2), 'hex');
    if (affinity !== 'none') return usual(text);
    return kind === 't' ? text : kind === 'i' ? BigInt(text) : Number(text);
  };
}
