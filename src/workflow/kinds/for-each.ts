import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { count, text } from '../../definition/fields.ts';
import { section, variableName } from '../../definition/language-fields.ts';
import { jsonMembers } from '../../language/json-members.ts';
import type { Value } from '../../language/value.ts';
import { defineControlKind } from '../control-kind.ts';
import type { Node } from '../node.ts';
import { Scope } from '../scope.ts';

const MOST_ITEMS = 100_000;

const options = z.lazy(() =>
  z.strictObject({
    items: z.union([z.array(z.union([text, z.record(z.string(), text.nullable())])), text]).meta({
      description: 'A list, or text that gives one: a JSON array, lines, or values between commas.',
    }),
    as: variableName
      .default('item')
      .meta({ description: "The item's variable. A map's fields read as {pipeline:item.field}." }),
    max_parallel: count
      .optional()
      .meta({ description: "How many items run at once. Default: the run's max_parallel." }),
    tasks: section('tasks', 'The tasks to run for each item.'),
  }),
);

interface Item {
  value: Value;
  fields?: [name: string, value: Value][];
}

function splitItems({ text: whole, secrets }: Value): Item[] {
  const list = whole?.trim() ?? '';
  const of = (each: string | null): Value => ({ type: 'untyped', text: each, ...(secrets && { secrets }) });
  if (!list.startsWith('[')) {
    const pieces = list.includes('\n') ? list.split(/\r?\n/) : list.split(',').map((piece) => piece.trim());
    return pieces.filter((piece) => piece !== '').map((piece) => ({ value: of(piece) }));
  }
  return jsonMembers(list).map(({ text: member, isObject }) => ({
    value: of(member),
    fields: isObject ? jsonMembers(member ?? '').map((field) => [field.name, of(field.text)]) : undefined,
  }));
}

/** Text is kept as it came, which is far smaller than its items. */
type Listed = Value | Item[];

function listFor({ items }: z.output<typeof options>, task: Node): Listed {
  const scope = new Scope(task);
  const fill = (written: string | null): Value =>
    task.run.ports.conceal(scope.fill({ type: 'untyped', text: written }));
  if (typeof items === 'string') return fill(items);
  return items.map((item) => {
    if (typeof item === 'string') return { value: fill(item) };
    const fields = Object.entries(item).map(([name, written]): [string, Value] => [name, fill(written)]);
    const json = JSON.stringify(Object.fromEntries(fields.map(([name, value]) => [name, value.text])));
    const secrets = fields.flatMap(([, value]) => value.secrets ?? []);
    return { value: { type: 'string', text: json, ...(secrets.length > 0 && { secrets }) }, fields };
  });
}

const split = new WeakMap<Value, Item[]>();

function itemsOf(listed: Listed): Item[] {
  if (Array.isArray(listed)) return listed;
  const items = split.get(listed) ?? splitItems(listed);
  split.set(listed, items);
  return items;
}

/** The task's own checkpoint only says that they stand, since its state is stored again whenever a round assigns. */
const KEPT = 'items';
const keptItems = (task: Node): Item[] => itemsOf((task.annex(KEPT) ?? []) as Listed);

export const forEachKind = defineControlKind({
  kind: 'for_each',
  summary: 'Runs its tasks once for each item. They are reported as name[1].task, name[2].task and so on.',
  options,
  example: { items: ['eu', 'us'], as: 'region', tasks: { load: { command: './load.sh {pipeline:region}' } } },
  holds: ({ as }) => ({ variables: [as] }),
  repeats: {
    count: (task) => keptItems(task).length,
    limit: ({ max_parallel }) => max_parallel,
    given({ as }, task, index) {
      const { value, fields = [] } = keptItems(task)[index] ?? { value: { type: 'untyped', text: null } };
      const named = fields.map(([name, field]): [string, Value] => [`${as}.${name}`.toLowerCase(), field]);
      return new Map([[as.toLowerCase(), value], ...named]);
    },
  },
  begin(given, task) {
    if (task.state.checkpoint === KEPT) return { type: 'rounds' };
    const listed = listFor(given, task);
    const items = itemsOf(listed);
    if (items.length > MOST_ITEMS) {
      throw new Failure(`There are ${items.length} items, and the limit is ${MOST_ITEMS}.`, 'Group them into batches.');
    }
    task.setAnnex(KEPT, listed);
    task.edit().checkpoint = KEPT;
    return { type: 'rounds' };
  },
  finish: (_, task) => task.setAnnex(KEPT, undefined),
});
