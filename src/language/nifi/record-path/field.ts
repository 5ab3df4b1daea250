import { Failure } from '../../../common/failure.ts';
import { type Json, type Place, setAt } from '../json/value.ts';

/** A field that a path selected, or a value that a function computed. */
export interface Field extends Place {
  /** An array's element has the array's name. */
  name: string;
  /** False for a field that the record lacks. Its value is null, and it can be set. */
  exists: boolean;
  parent: Field | undefined;
}

export function fieldOf(value: Json, name = ''): Field {
  return { value, name, key: name, exists: true, parent: undefined };
}

export function memberOf(parent: Field, key: string | number, value: Json | undefined): Field {
  return {
    value: value ?? null,
    name: typeof key === 'string' ? key : parent.name,
    key,
    exists: value !== undefined,
    parent,
  };
}

/** Records that are missing on the way to it are made. */
export function setField(field: Field, value: Json): void {
  const { parent } = field;
  if (!parent)
    throw new Failure(
      'The path selects the whole record or a computed value, which cannot be set.',
      'Name a field, as in /name.',
    );
  if (parent.value === null) setField(parent, new Map());
  setAt(field, value);
  field.exists = true;
}
