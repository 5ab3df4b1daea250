// Which mappings give the same rows slice by slice as they do all at once.
import type { Port } from '../definition/fields.ts';
import { type Mapping, type StepPlan, textsOf, wordsIn } from '../definition/mapping.ts';
import { RUNNING } from '../rows/names.ts';
import { remembers } from '../rows/script-batch.ts';
import type { SourceOptions } from '../sources/options.ts';
import type { Surroundings } from '../surroundings.ts';
import type { TargetOptions } from '../targets/options.ts';
import type { MappingValues } from '../values.ts';

const ROW_BY_ROW = ['expression', 'filter', 'select', 'input', 'output'];
/** Those on which a reader does not wait for a writer, who here waits for the reader. */
const ON_SERVER = /^(postgres(ql)?|mysql|mariadb|oracle):/i;

function isRowByRow({ kind, options }: StepPlan): boolean {
  if (!ROW_BY_ROW.includes(kind?.kind ?? '')) return false;
  if (kind?.kind === 'expression' && remembers((options as Port[]).filter(({ isVariable }) => isVariable)))
    return false;
  return !textsOf(options)
    .flatMap(wordsIn)
    .some((word) => RUNNING.test(word.toUpperCase()));
}

/** One line of steps from a server to a server, in which no row depends on another and no SQL runs beside the rows. */
export function suitsSlices({ steps }: Mapping, values: MappingValues, surroundings: Surroundings): boolean {
  const [first, last] = [steps[0], steps.at(-1)];
  if (first?.kind?.kind !== 'source' || last?.kind?.kind !== 'target') return false;
  const isLine = steps.slice(1).every(({ from }, index) => from[0]?.step === steps[index]?.name);
  if (!isLine || !steps.slice(1, -1).every(isRowByRow)) return false;
  const [source, target] = [first.options as SourceOptions, last.options as TargetOptions];
  if (source.distinct || source.order_by || target.update_sql || target.add_columns || target.commit) return false;
  return [source, target].every(
    ({ connection, pre_sql, post_sql }) =>
      connection !== undefined &&
      !pre_sql &&
      !post_sql &&
      ON_SERVER.test(surroundings.connection(values.fill(connection)).url),
  );
}
