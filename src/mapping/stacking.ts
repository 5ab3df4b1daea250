// Puts the rows of several relations, or the values of several columns, one under another.
import { choiceType } from '../language/expression/comparison.ts';
import { type ColumnType, sqlType } from '../language/expression/sql/index.ts';
import { isNumber } from '../language/expression/types.ts';
import {
  extended,
  type Field,
  type Relation,
  storedType,
  UNREAD,
  unknownField,
  valueSql,
  withFields,
  ZONED,
} from './relation.ts';
import { convert } from './rows/compute.ts';
import { findField, type Step } from './step.ts';

const WHOLE_DIGITS: Partial<Record<ColumnType['type'], number>> = { integer: 10, bigint: 19 };

function commonType(types: ColumnType[]): ColumnType {
  const type = choiceType(types.map((each) => each.type));
  if (type !== 'decimal') return { type };
  const scale = Math.max(...types.map((each) => each.scale ?? 0));
  const whole = Math.max(...types.map((each) => WHOLE_DIGITS[each.type] ?? (each.precision ?? 38) - (each.scale ?? 0)));
  return { type, precision: Math.min(38, whole + scale), scale };
}

export interface Common {
  field: Field;
  /** A member's value in the common type. */
  sql(member: Field): string;
}

/** One column that can hold the values of all these. */
export function commonField(name: string, members: Field[], step: Step): Common {
  const typed = members.filter(({ type }) => type.type !== 'null');
  const [first] = typed;
  if (!first || (!step.pipeline.live && typed.length < members.length))
    return { field: unknownField(name), sql: () => 'NULL' };
  const isNumbers = typed.every((member) => member.isNumbers || isNumber(member.type.type));
  const id = members.every((member) => member.id === UNREAD) ? UNREAD : step.pipeline.name();
  if (typed.every((member) => storedType(member) === storedType(first))) {
    const source = typed.every((member) => JSON.stringify(member.source) === JSON.stringify(first.source))
      ? first.source
      : undefined;
    const isComputed = first.type.type === 'datetime' ? typed.some((member) => member.isComputed) : first.isComputed;
    return {
      field: { ...first, name, id, source, isComputed, isNumbers },
      sql: (member) => `${member.id}::${storedType(first)}`,
    };
  }
  const type = commonType(typed.map((member) => member.type));
  const isLoose = typed.some((member) => member.isLoose);
  const asText = (member: Field) => (type.type === 'string' ? member.id : valueSql(member));
  return {
    field: { name, id, type, isLoose, isNumbers, isComputed: type.type === 'datetime' },
    sql: (member) => `(${asText(member)})::${sqlType(type)}`,
  };
}

/** A column of a file with no value in it shows no type, and must not turn the others' numbers into text. */
export async function withoutBlankTypes(
  members: Field[],
  holder: (index: number) => Relation,
  { pipeline }: Step,
): Promise<Field[]> {
  if (!pipeline.live || members.every(({ type }) => type.type === 'string' || type.type === 'null')) return members;
  const typed: Field[] = [];
  for (const [index, member] of members.entries()) {
    const [, values] =
      member.isLoose && member.id !== UNREAD ? await pipeline.count(holder(index).from, member.id) : [];
    typed.push(values === 0 ? { ...member, type: { type: 'null' } } : member);
  }
  return typed;
}

/** The rows of each input in turn, with columns matched by name. One that an input lacks is NULL there. */
export async function stack(inputs: Relation[], step: Step, keeps = step.keeps): Promise<Relation> {
  const { pipeline } = step;
  const parts: Relation[] = [];
  for (const input of inputs) parts.push(await pipeline.store(input, keeps, true));
  let names: Field[] = [];
  for (const { fields } of parts)
    names = names.concat(fields.filter(({ name }) => !findField({ fields: names }, name)));
  const isOpen = parts.some((part) => part.isOpen);
  const columns: (Common & { members: Field[] })[] = [];
  for (const { name } of names) {
    const found = parts.map((part) => findField(part, name) ?? unknownField(name));
    const members = await withoutBlankTypes(found, (index) => parts[index] as Relation, step);
    columns.push({ members, ...commonField(name, members, step) });
  }
  const [origin, place, rowType] = [pipeline.name(), pipeline.name(), pipeline.name()];
  let rows = 0;
  const selects = parts.map((part, index) => {
    const values = columns
      .filter(({ field }) => field.id !== UNREAD)
      .map(({ field, members, sql }) => `${sql(members[index] as Field)} AS ${field.id}`);
    const carried = [
      `${part.origin} AS ${origin}`,
      `${part.order[0]?.id} + ${rows} AS ${place}`,
      `${part.rowType ?? 0} AS ${rowType}`,
    ];
    rows += part.rows;
    return `SELECT ${[...carried, ...values]} FROM ${part.from}`;
  });
  return {
    from: `(${selects.join(' UNION ALL ')})`,
    fields: columns.map(({ field }) => field),
    isOpen,
    order: [{ id: place }],
    isInOrder: true,
    origin,
    rowType: parts.some((part) => part.rowType) ? rowType : undefined,
    rows,
    dropping: [],
    errors: [],
    depth: 1,
  };
}

/** Makes one side's key comparable with the other's. Gives the relation and the SQL of the value to compare. */
export async function comparable(
  step: Step,
  relation: Relation,
  key: Field,
  other: Field,
): Promise<{ relation: Relation; field: Field }> {
  const [own, wanted] = [key.type.type, other.type.type];
  const isText = (type: string) => type === 'string' || type === 'untyped';
  if (own === 'null') return { relation, field: unknownField(key.name) };
  if (!isText(own) || isText(wanted) || wanted === 'null') {
    if (!isText(own) && !isText(wanted)) choiceType([own, wanted]);
    // On the wall clock, two instants may look alike.
    if (!key.stored || [key, other].every(({ stored }) => stored?.type === ZONED)) return { relation, field: key };
    const field = { name: key.name, id: step.pipeline.name(), type: key.type };
    return { relation: extended(relation, [`${valueSql(key)} AS ${field.id}`]), field };
  }
  const type: ColumnType =
    wanted === 'integer' || wanted === 'bigint' || wanted === 'decimal' ? { type: 'decimal' } : { type: wanted };
  const converted = await convert(step, { ...relation, fields: withFields(relation.fields, [key]) }, [
    { field: key, type },
  ]);
  return { relation: { ...converted.relation, fields: relation.fields }, field: converted.fields[0] as Field };
}
