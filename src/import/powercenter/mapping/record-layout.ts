// Where the fields of a fixed-width source stand. An export gives each field the length of one occurrence.
import type { Element } from '../../xml.ts';
import { nameOf } from '../repository.ts';

export interface RecordLayout {
  /** Of each field's or group's first occurrence. */
  offsets: Map<Element, number>;
  /** The bytes of one occurrence of each. */
  sizes: Map<Element, number>;
  length: number;
}

export const bytesOf = (field: Element): number => Number(field.get('PHYSICALLENGTH') || field.get('PRECISION'));
const occurrences = (field: Element): number => Math.max(1, Number(field.get('OCCURS')));

const repeats = (holder: Element): boolean =>
  holder.all('SOURCEFIELD').some((field) => occurrences(field) > 1 || repeats(field));

/** An export's offsets may leave no room for the occurrences, so a record that has any is laid out by COBOL's rules. */
export function recordLayout(source: Element): RecordLayout {
  const [offsets, sizes, isCounted] = [new Map<Element, number>(), new Map<Element, number>(), repeats(source)];
  function place(holder: Element, start: number): number {
    const fields = holder.all('SOURCEFIELD');
    let end = start;
    for (const field of fields) {
      const redefined = fields.find((each) => nameOf(each) === field.get('REDEFINES'));
      const counted = field.get('LEVEL') === '1' ? 0 : ((redefined && offsets.get(redefined)) ?? end);
      const offset = isCounted ? counted : Number(field.get('PHYSICALOFFSET') || counted);
      const size = field.first('SOURCEFIELD') && isCounted ? place(field, offset) - offset : bytesOf(field);
      offsets.set(field, offset);
      sizes.set(field, size);
      end = Math.max(end, offset + size * occurrences(field));
    }
    return end;
  }
  return { offsets, sizes, length: place(source, 0) };
}
