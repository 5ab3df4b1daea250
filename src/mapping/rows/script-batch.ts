// Ports that are evaluated in TypeScript: variables that remember the previous row, and functions with no SQL form.
import { Failure } from '../../common/failure.ts';
import { holds } from '../../language/expression/conversion.ts';
import { QUOTIENT_SCALE } from '../../language/expression/decimal.ts';
import { type Compiled, type MappingHooks, truth } from '../../language/expression/declaration.ts';
import { Abort, type ColumnType, emptyValue, toPort } from '../../language/expression/sql/index.ts';
import type { Typed } from '../../language/expression/typed-tree.ts';
import type { Native } from '../../language/expression/types.ts';
import type { Port } from '../definition/fields.ts';
import type { Field, Relation } from '../relation.ts';
import type { Names } from './names.ts';
import { RowProgram } from './row-program.ts';
import { errorKind, errorSuffix, newSelect } from './sql-batch.ts';

const YEAR_ONE = -62_135_596_800_000_000n;
/** A variable whose scale still grows after this many rounds is multiplied by itself, and gets a quotient's. */
const TYPING_ROUNDS = 4;

const startValue = ({ type }: ColumnType): Native => (type === 'datetime' ? YEAR_ONE : emptyValue(type));

/** Whether a variable reads itself or a later one, and so the previous row. */
export function remembers(variables: Port[]): boolean {
  const places = new Map(variables.map(({ name }, index) => [name.toLowerCase(), index]));
  return variables.some(({ formula }, index) =>
    formula.$expression.references.some(
      ({ kind, name }) => kind === 'name' && (places.get(name.toLowerCase()) ?? -1) >= index,
    ),
  );
}

function widest(type: ColumnType, isLast: boolean, before: ColumnType): ColumnType {
  if (type.type !== 'decimal') return { type: type.type === 'integer' ? 'bigint' : type.type };
  const scale = type.scale ?? 0;
  return { type: 'decimal', precision: 38, scale: isLast && scale > (before.scale ?? 0) ? QUOTIENT_SCALE : scale };
}

/** Declares variables that may read each other, each with the type on which its expression settles. */
export function declareVariables(variables: Port[], names: Names, group?: { keys: string[]; order: string }): Port[] {
  const fields = variables.map(({ name }): Field => ({ name, id: names.step.pipeline.name(), type: { type: 'null' } }));
  for (const field of fields) names.variables.set(field.name.toLowerCase(), field);
  const typeAll = (isLast: boolean) =>
    variables.forEach((port, index) => {
      const field = fields[index] as Field;
      const { tree, isUnknown } = names.check(port, true);
      const typeOf = () =>
        names.step.pipeline.onlyChecks ? { type: tree.type } : newSelect(names, group).add(tree).type;
      const type = isUnknown ? (port.type ?? field.type) : typeOf();
      field.type = port.type ? type : widest(type, isLast, field.type);
      field.isComputed = !port.type;
    });
  // A chain of variables that each read the next takes a round for each link.
  const typings = () => JSON.stringify(fields.map(({ type }) => type));
  const kinds = () => fields.map(({ type }) => type.type).join();
  const isDeclared = variables.every(({ type }) => type);
  for (let round = 0, before = ''; before !== kinds() && round <= variables.length; round++) {
    before = kinds();
    typeAll(false);
  }
  for (let round = 1, before = ''; !isDeclared && before !== typings() && round <= TYPING_ROUNDS; round++) {
    before = typings();
    typeAll(round === TYPING_ROUNDS);
  }
  return variables.map((port, index) => {
    const { type } = fields[index] as Field;
    return port.type || type.type === 'null' ? port : { ...port, type };
  });
}

export class ScriptBatch {
  readonly emitted: Field[] = [];
  private readonly entries: { port: Port; tree: Typed; field: Field; emits: boolean }[] = [];

  constructor(private readonly names: Names) {}

  add(port: Port, tree: Typed, field: Field, emits = true): void {
    this.entries.push({ port, tree, field, emits });
    if (emits) this.emitted.push(field);
  }

  /** Gives a function for each port, which sets its cell for the current row. */
  async compile(program: RowProgram, aggregate?: MappingHooks['aggregate']): Promise<(() => void)[]> {
    const { names, entries } = this;
    for (const { field, emits } of entries) program.own(field, emits, startValue(field.type));
    const setters: (() => void)[] = [];
    for (const { port, tree, field } of entries) {
      const cell = program.cell(field);
      const compute = await program.compile(tree, names, aggregate);
      const read: Compiled = port.isCondition ? () => truth(holds(compute())) : compute;
      const recover =
        port.onError &&
        (await program.compile(toPort(names.check({ formula: port.onError }).tree, field.type, {}), names));
      setters.push(() => {
        try {
          cell.value = read();
        } catch (error) {
          if (!(error instanceof Failure) || error instanceof Abort) throw error;
          if (!recover) throw new Failure(error.message + errorSuffix(port));
          cell.value = recover();
        }
      });
    }
    return setters;
  }

  async apply(input: Relation): Promise<Relation> {
    const [first] = this.entries;
    if (!first) return input;
    const program = new RowProgram(this.names.step, input);
    const setters = await this.compile(program);
    const each = () => {
      for (const set of setters) set();
    };
    const calling = async () => {
      for (const set of setters) await program.calls.answer(set);
    };
    return program.run(input, program.calls.procedures.size > 0 ? calling : each, errorKind(first.port));
  }
}
