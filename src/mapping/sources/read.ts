// A source's rows, with the columns and types that it declares.
import { counted } from '../../common/count.ts';
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { callFormula, columnFormula, type Port } from '../definition/fields.ts';
import { checkPlace, type DeclaredColumn, placed, shownConnection } from '../definition/file-fields.ts';
import type { Keeps } from '../pipeline.ts';
import { asDate, type Field, type Relation, UNREAD, unknownField, unknownRelation } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import { findField, type Step } from '../step.ts';
import { sorted } from '../steps/sort.ts';
import { readDatabase } from './database.ts';
import { readFiles } from './files.ts';
import { withNumbersMarked } from './numbers.ts';
import type { SourceOptions } from './options.ts';

function check(options: SourceOptions, step: Step): void {
  const { file, file_list, connection, table, query, delimited, fixed_width, columns } = options;
  checkPlace(options, file !== undefined || file_list !== undefined, ['query', 'where'], ['file_name_column'], step);
  if (file && file_list !== undefined)
    step.problem('file_list', 'It takes "file" or "file_list", not both.', 'Remove one.');
  if (connection !== undefined && table === undefined && !query)
    step.problem('connection', 'It does not say what to read.', 'Add "table" or "query".');
  if ((delimited || fixed_width) && !columns)
    step.problem('', "A flat file's columns go by position, and none are declared.", 'Add "columns".');
  if (fixed_width && columns) placed(columns, true, step);
  step.how = `reads ${query ? 'a query' : (table ?? file_list ?? file?.join(', '))}${connection ? ` from ${shownConnection(connection)}` : ''}`;
}

/** A query's columns go by position, unless it has all the declared names. */
function declaredFields(columns: DeclaredColumn[], relation: Relation, { query }: SourceOptions): Field[] {
  const named = columns.map(({ name, from }) => findField(relation, from ?? name));
  const lacking = columns[named.indexOf(undefined)];
  if (!lacking) return named as Field[];
  if (query && relation.fields.length === columns.length) return relation.fields;
  const name = lacking.from ?? lacking.name;
  throw new Failure(
    `It has no column "${name}".`,
    suggest(
      name,
      relation.fields.map((field) => field.name),
    ),
  );
}

async function asDeclared(
  columns: DeclaredColumn[],
  relation: Relation,
  options: SourceOptions,
  step: Step,
): Promise<Relation> {
  const found = declaredFields(columns, relation, options).map((field, index) => ({
    ...field,
    name: columns[index]?.name as string,
  }));
  const flatFormat = (options.delimited ?? options.fixed_width)?.date_format;
  const ports = columns.flatMap(({ name, type, format = flatFormat }, index): Port[] => {
    const field = found[index] as Field;
    if (!type || field.id === UNREAD || !step.keeps(name)) return [];
    const parses = type.type === 'datetime' && format !== undefined && field.type.type === 'string';
    return [
      { name, type, conversion: 'read', formula: parses ? callFormula('TO_DATE', name, format) : columnFormula(name) },
    ];
  });
  const extra = relation.fields.filter(({ name }) => name === options.file_name_column);
  const converted = await compute(step, { ...relation, fields: [...found, ...extra] }, ports);
  let result = converted.relation;
  const fields = columns.map(({ name, type }, index) => {
    const field = findField(converted, name) ?? (type ? { name, id: UNREAD, type } : (found[index] as Field));
    if (!type?.isDate) return field;
    const dated = asDate(result, field, step.pipeline.name());
    result = dated.relation;
    return dated.field;
  });
  return { ...result, fields: [...fields, ...extra] };
}

export async function readSource(options: SourceOptions, step: Step): Promise<{ relation: Relation; read: number }> {
  check(options, step);
  const { columns, distinct, order_by = [], query, file_name_column } = options;
  let read = 0;
  const relation = await step.pipeline.whenLive(async (live) => {
    const aliases =
      columns &&
      new Set(columns.filter(({ name }) => step.keeps(name)).map(({ name, from }) => (from ?? name).toLowerCase()));
    const keeps: Keeps = (name) =>
      Boolean(query) || (aliases ? aliases.has(name.toLowerCase()) || name === file_name_column : step.keeps(name));
    const rows = await (options.connection === undefined ? readFiles : readDatabase)(options, keeps, step, live);
    read = rows.rows;
    step.pipeline.log(step.name, `read ${counted(read, 'row')}.`);
    const marked = columns?.every(({ type }) => type) ? rows : await withNumbersMarked(rows, live);
    return columns ? asDeclared(columns, marked, options, step) : marked;
  });
  const fields = [...(columns ?? []), ...(file_name_column ? [{ name: file_name_column, type: undefined }] : [])];
  const rows = relation ?? {
    ...unknownRelation(),
    isOpen: !columns,
    fields: fields.map(({ name, type }) => ({ ...unknownField(name), ...(type && { type }) })),
  };
  return { read, relation: await sorted({ by: order_by, distinct }, rows, step) };
}
