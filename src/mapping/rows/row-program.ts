// Work that needs the rows one after another. Only the columns that it reads and sets pass through TypeScript.
import { DuckDBDataChunk, type DuckDBValue } from '@duckdb/node-api';
import { Failure } from '../../common/failure.ts';
import type { Decimal } from '../../language/expression/decimal.ts';
import type { Compiled, MappingHooks, RowType } from '../../language/expression/declaration.ts';
import { ABORT_MARK, Abort, compileExpression, sqlType } from '../../language/expression/sql/index.ts';
import type { Typed } from '../../language/expression/typed-tree.ts';
import type { Native } from '../../language/expression/types.ts';
import { storedValue } from '../../language/expression/values.ts';
import { StepFailure } from '../failure.ts';
import type { Live } from '../pipeline.ts';
import type { Field, PendingError, Relation } from '../relation.ts';
import type { Step } from '../step.ts';
import { Calls, type Procedure } from './calls.ts';
import { type Names, nodesIn } from './names.ts';
import { batchesOf, encoderFor } from './vectors.ts';

export interface Cell {
  value: Native;
}

type EachRow = (() => void) | (() => Promise<void>);

const ROW_TYPES: RowType[] = ['insert', 'update', 'delete', 'reject'];

export class RowProgram {
  readonly calls = new Calls();
  private readonly cells = new Map<string, Cell>();
  private readonly reads: Field[] = [];
  private readonly emitted: Field[] = [];
  private readonly routines = new Map<string, (args: Native[]) => Native>();

  constructor(
    private readonly step: Step,
    private readonly input: Relation,
  ) {
    step.how = 'in TypeScript, in batches';
  }

  /** The cell of a field that the program sets. With `emits`, its value after each row becomes a column. */
  own(field: Field, emits: boolean, value: Native = null): Cell {
    const cell = { value };
    this.cells.set(field.id, cell);
    if (emits) this.emitted.push(field);
    return cell;
  }

  /** The cell that holds a field's value for the current row. */
  cell(field: Field): Cell {
    if (!this.cells.has(field.id)) this.reads.push(field);
    return this.cells.get(field.id) ?? this.own(field, false);
  }

  rowType(): () => RowType {
    const { rowType: id } = this.input;
    const cell = id === undefined ? { value: 0 } : this.cell({ name: '', id, type: { type: 'integer' } });
    return () => ROW_TYPES[cell.value as number] as RowType;
  }

  async compile(tree: Typed, names: Names, aggregate?: MappingHooks['aggregate']): Promise<Compiled> {
    const { context, live } = this.step.pipeline;
    if (!live) return () => null;
    for (const node of nodesIn(tree)) {
      const routine = node.kind === 'routine' && node.family === 'LKP' && names.routine(node.name);
      if (routine) this.routines.set(node.name, await routine.load());
    }
    const mapping: MappingHooks = {
      aggregate: aggregate as MappingHooks['aggregate'],
      variable: (name) => live.values.cell(name),
      rowType: this.rowType(),
      routine: (family, name) =>
        family === 'SP'
          ? this.calls.caller(names.procedure(name) as Procedure)
          : (this.routines.get(name) as (args: Native[]) => Native),
    };
    return compileExpression(
      tree,
      {
        value: (reference) => {
          const binding = names.binding(reference);
          const cell = 'id' in binding ? this.cell(binding) : binding;
          return () => cell.value;
        },
        spelling: (reference) => {
          const binding = names.binding(reference);
          if (!('id' in binding)) return () => binding.spelling;
          const [cell, { type, scale = 0 }] = [this.cell(binding), binding.type];
          if (type === 'decimal') return () => (cell.value as Decimal | null)?.toFixed(scale) ?? null;
          return () => storedValue(cell.value, type, context.timeZone).text;
        },
      },
      { ...context, mapping },
    );
  }

  /** Calls `each` for every good row of `input`, in order. A Failure that it throws rejects the row. */
  async run(input: Relation, each: EachRow, kind: PendingError['kind'] = 'step'): Promise<Relation> {
    const { step, reads, emitted } = this;
    const { pipeline } = step;
    const hidden = reads.map((field) => ({ ...field, name: '' }));
    const keeps = (name: string) => name === '' || step.keeps(name);
    const stored = await pipeline.store({ ...input, fields: [...input.fields, ...hidden] }, keeps, true);
    const error = { step: step.name, id: pipeline.name(), kind, fields: stored.fields.slice(0, input.fields.length) };
    const [results, failures] = [pipeline.name(), pipeline.name()];
    const hasFailed = await pipeline.whenLive((live) =>
      this.calls.connected(() => this.fill(stored, results, failures, each, live)),
    );
    const columns = ['rows.*', ...emitted.map(({ id }) => id)];
    const from = `(SELECT ${columns} FROM ${stored.from} AS rows POSITIONAL JOIN ${results})`;
    const relation = { ...stored, fields: error.fields, from, table: undefined };
    if (!hasFailed) return relation;
    const marked = `(SELECT rows.*, reason AS ${error.id} FROM ${from} AS rows LEFT JOIN ${failures} ON place = ${stored.order[0]?.id})`;
    return { ...relation, from: marked, isInOrder: false, errors: [error] };
  }

  /** Fills a table with a row for each of the input's, and another with those that failed. Tells whether any did. */
  private async fill(
    input: Relation,
    results: string,
    failures: string,
    each: EachRow,
    { session }: Live,
  ): Promise<boolean> {
    const { reads, emitted } = this;
    const definitions =
      emitted.length > 0 ? emitted.map(({ id, type }) => `${id} ${sqlType(type)}`) : ['nothing BOOLEAN'];
    await session.run(
      `CREATE TABLE ${results} (${definitions}); CREATE TABLE ${failures} (place BIGINT, reason VARCHAR)`,
    );
    const [appender, failed] = [
      await session.connection.createAppender(results),
      await session.connection.createAppender(failures),
    ];
    const types = definitions.map((_, index) => appender.columnType(index));
    const [inputs, outputs] = [reads.map((field) => this.cell(field)), emitted.map((field) => this.cell(field))];
    const encoders = emitted.map(({ type }) => encoderFor(type));
    let [done, hasFailed] = [0, false];
    try {
      for await (const { size, columns } of batchesOf(session, input, reads)) {
        const written = types.map(() => new Array<DuckDBValue>(size).fill(null));
        for (let row = 0; row < size; row++) {
          for (let at = 0; at < inputs.length; at++) (inputs[at] as Cell).value = columns[at]?.[row] as Native;
          try {
            const waiting = each();
            if (waiting) await waiting;
            for (let at = 0; at < outputs.length; at++) {
              const { value } = outputs[at] as Cell;
              if (value !== null) (written[at] as DuckDBValue[])[row] = encoders[at]?.(value) as DuckDBValue;
            }
          } catch (error) {
            if (!(error instanceof Failure) || error instanceof StepFailure) throw error;
            failed.appendBigInt(BigInt(done + row));
            failed.appendVarchar((error instanceof Abort ? ABORT_MARK : '') + error.message);
            failed.endRow();
            hasFailed = true;
          }
        }
        const chunk = DuckDBDataChunk.create(types, size);
        chunk.setColumns(written);
        appender.appendDataChunk(chunk);
        done += size;
      }
    } finally {
      appender.closeSync();
      failed.closeSync();
    }
    return hasFailed;
  }
}
