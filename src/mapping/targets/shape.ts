// Gives a target's rows the columns and types that it declares.
import { quoteText } from '../../language/sql/literal.ts';
import { callFormula, columnFormula, type DeclaredType, type Port } from '../definition/fields.ts';
import { type DeclaredColumn, placed } from '../definition/file-fields.ts';
import { asDate, extended, type Field, type Relation } from '../relation.ts';
import { compute } from '../rows/compute.ts';
import type { Step } from '../step.ts';
import { textSql } from './export.ts';
import type { TargetOptions } from './options.ts';

/** A file has numbers at exactly the declared scale, and does not enforce their precision. */
function inFile(type: DeclaredType): DeclaredType {
  return type.scale === undefined ? type : { type: 'decimal', precision: 38, scale: type.scale };
}

/** The declared columns, or else the input's, each with a type. */
export function columnsOf({ columns }: TargetOptions, { fields }: Relation): DeclaredColumn[] {
  return (columns ?? fields.map(({ name }): DeclaredColumn => ({ name }))).map((column, index) => ({
    ...column,
    type: column.type ?? { type: fields[index]?.type.type ?? 'string' },
  }));
}

export async function shaped(options: TargetOptions, input: Relation, step: Step): Promise<Relation> {
  const { file, delimited, fixed_width } = options;
  const flatFormat = (delimited ?? fixed_width)?.date_format;
  const columns = options.columns ?? input.fields.map(({ name }): DeclaredColumn => ({ name }));
  const ports = columns.map(({ name, from = name, type, picture, format = flatFormat }): Port => {
    const isDate = step.field(input, from).type.type === 'datetime';
    if (isDate && format !== undefined)
      return { name, formula: callFormula('TO_CHAR', from, format), conversion: 'write' };
    return {
      name,
      formula: columnFormula(from),
      type: type && (file === undefined ? type : inFile({ ...type, scale: picture?.scale ?? type.scale })),
      conversion: 'write',
    };
  });
  let { relation, fields } = await compute(step, input, ports);
  fields = fields.map((field, index) => {
    const { type } = columns[index] as DeclaredColumn;
    if (type?.type === 'string' && field.type.type === 'string') return { ...field, type };
    if (!type?.isDate || field.type.type !== 'datetime') return field;
    const dated = asDate(relation, field, step.pipeline.name());
    relation = dated.relation;
    return dated.field;
  });
  relation = { ...relation, fields, isOpen: input.isOpen && !options.columns };
  return fixed_width ? fitting(options, relation, step) : relation;
}

/** Text is cut to its field, but a number or a date that is too long, or a line break, rejects the row. */
function fitting(options: TargetOptions, relation: Relation, step: Step): Relation {
  if (!options.columns)
    step.problem('fixed_width', 'A fixed-width file needs the width of each column.', 'Add "columns".');
  const cases = placed(options.columns ? columnsOf(options, relation) : [], true, step).flatMap(
    ({ name, kind, width, picture }, index) => {
      const text = textSql(relation.fields[index] as Field);
      if (picture?.scale !== undefined) {
        const fits = `${picture.isSigned ? '-?' : ''}(0|\\d{0,${picture.size - picture.scale}})(\\.\\d+)?`;
        return `WHEN NOT regexp_full_match(${text}, '${fits}') THEN ${text} || ${quoteText(` does not fit its picture. (${name})`)}`;
      }
      if (kind !== 'text')
        return `WHEN strlen(${text}) > ${width} THEN ${text} || ${quoteText(` does not fit ${width} bytes. (${name})`)}`;
      return options.fixed_width?.line_end === 'none'
        ? []
        : `WHEN contains(${text}, chr(10)) THEN ${quoteText(`The text has a line break. (${name})`)}`;
    },
  );
  if (cases.length === 0) return relation;
  const error = { step: step.name, id: step.pipeline.name(), kind: 'target' as const, fields: relation.fields };
  return { ...extended(relation, [`CASE ${cases.join(' ')} END AS ${error.id}`]), errors: [...relation.errors, error] };
}
