// What the names in a step's expressions mean.
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import type { Formula } from '../../definition/plan.ts';
import { conditionType } from '../../language/expression/conversion.ts';
import { checkExpression, type LocatedReference } from '../../language/expression/index.ts';
import { type ColumnType, toPort } from '../../language/expression/sql/index.ts';
import { converted, type Typed } from '../../language/expression/typed-tree.ts';
import { describeType, isNumber, type Native } from '../../language/expression/types.ts';
import { nativeOf } from '../../language/expression/values.ts';
import type { Value, ValueType } from '../../language/value.ts';
import type { Port } from '../definition/fields.ts';
import type { Routine } from '../lookups/routine.ts';
import { type Field, type Relation, UNREAD, unknownField } from '../relation.ts';
import { findField, type Step } from '../step.ts';
import type { Procedure } from './calls.ts';

/** The functions that go on from the row before. */
export const RUNNING = /^(SET\w*VARIABLE|CUME|MOVING\w+|RAND)$/;

const ORDERING = /^([<>]=?|MAX|MIN|GREATEST|LEAST)$/;

export interface Constant {
  value: Native;
  spelling: string | null;
  type: ValueType;
}

export interface Checked {
  tree: Typed;
  /** The columns and ports that it reads. */
  reads: Field[];
  /** Whether it is faulty, or reads something whose type only a run will tell. */
  isUnknown: boolean;
}

export function nodesIn(tree: Typed, found: Typed[] = []): Typed[] {
  found.push(tree);
  if (tree.kind === 'convert') return nodesIn(tree.operand, found);
  if (tree.kind === 'steps') for (const step of tree.steps) nodesIn(step, found);
  else if (tree.kind === 'call' || tree.kind === 'routine') for (const node of tree.args) nodesIn(node, found);
  return found;
}

export class Names {
  /** By name in lower case. Variables hide the input's columns, which hide earlier outputs. */
  readonly variables = new Map<string, Field>();
  readonly outputs = new Map<string, Field>();
  private readonly bindings = new Map<LocatedReference, Field | Constant>();

  constructor(
    readonly step: Step,
    private readonly input: Relation,
    private readonly hasGroups = false,
  ) {}

  binding(reference: LocatedReference): Field | Constant {
    return this.bindings.get(reference) as Field | Constant;
  }

  /** Makes a reference give its column as it is stored, and not as expressions see it. */
  readAsStored(reference: LocatedReference): void {
    this.bindings.set(reference, { ...(this.binding(reference) as Field), stored: undefined });
  }

  routine(name: string): Routine | undefined {
    return this.step.pipeline.routines.get(`${this.step.plan.prefix}${name}`.toLowerCase());
  }

  procedure(name: string): Procedure | undefined {
    return this.step.pipeline.procedures.get(`${this.step.plan.prefix}${name}`.toLowerCase());
  }

  /** The port's expression, converted to its type. With `quietly`, problems are not reported. */
  check({ formula, type, isCondition, conversion }: Omit<Port, 'name'>, quietly = false): Checked {
    const { step } = this;
    const { high_precision = true, lenient_numbers = false } = step.pipeline.settings;
    const bound = formula.$expression.references.map((reference) => this.bind(reference, formula));
    const reads = bound.filter((each) => 'id' in each);
    const routine = (family: string, name: string) =>
      (family === 'LKP' ? this.routine(name) : family === 'SP' ? this.procedure(name) : undefined)?.signature;
    // Reading a column is no computation, so a decimal that is only passed on or written stays exact.
    const isPlain = formula.$expression.root.kind === 'reference' && (!type || conversion === 'write');
    const offers = {
      lenientNumbers: lenient_numbers && conversion !== 'read',
      lowPrecision: !high_precision && !isPlain,
      rows: true,
      groups: this.hasGroups,
      routine,
    };
    const attempt = (loosely: boolean) =>
      checkExpression(formula.$expression, (reference) => typeOf(this.binding(reference), loosely), offers);

    let result = attempt(false);
    if (result.problems.length > 0 && reads.some(({ isLoose }) => isLoose)) result = attempt(true);
    else if (this.compareAsNumbers(result.tree)) result = attempt(false);
    let { tree } = result;
    const nodes = nodesIn(tree);
    const problems: { offset: number; problem: string; fix?: string }[] = [...result.problems];
    if (nodes.some((node) => node.kind === 'routine' || (node.kind === 'call' && node.operation.setsVariable)))
      problems.push(...this.unsettable(nodes), ...this.uncallable(nodes));
    try {
      if (type) tree = toPort(tree, type, offers);
      if (isCondition) tree = asCondition(tree, reads);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      problems.push({ offset: 0, problem: error.problem, fix: error.fix });
    }
    for (const { offset, problem, fix } of quietly ? [] : problems)
      step.problem(formula.text, problem, fix ?? '', offset);
    const readsUnknown = bound.some((each) => typeOf(each, false) === ('null' as ValueType));
    const callsUnknown = nodes.some((node) => node.kind === 'routine' && node.type === 'null');
    return { tree, reads, isUnknown: problems.length > 0 || (!step.pipeline.live && (readsUnknown || callsUnknown)) };
  }

  /** Where values are put in order, columns of numbers that are held as text lose that type. Says if there were any. */
  private compareAsNumbers(tree: Typed): boolean {
    const nodes = nodesIn(tree);
    if (!nodes.some((node) => node.kind === 'call' && ORDERING.test(node.operation.name))) return false;
    let hasAny = false;
    for (const { reference } of nodes.filter((node) => node.kind === 'reference')) {
      const field = this.binding(reference);
      if (!('id' in field) || !field.isNumbers || field.type.type !== 'string') continue;
      this.bindings.set(reference, { ...field, type: { type: 'untyped' } });
      hasAny = true;
    }
    return hasAny;
  }

  /** A port that calls a procedure is evaluated more than once, so it must not count its rows. */
  private *uncallable(nodes: Typed[]): Generator<{ offset: number; problem: string; fix?: string }> {
    if (!nodes.some((node) => node.kind === 'routine' && node.family === 'SP')) return;
    const running = nodes.find((node) => node.kind === 'call' && RUNNING.test(node.operation.name));
    if (!this.hasGroups && running?.kind !== 'call') return;
    const beside = running?.kind === 'call' ? `beside ${running.operation.name}` : 'in an aggregate';
    yield { offset: 0, problem: `:SP cannot be called ${beside}.`, fix: 'Call it in an earlier expression step.' };
  }

  private *unsettable(nodes: Typed[]): Generator<{ offset: number; problem: string; fix?: string }> {
    for (const node of nodes) {
      const target = node.kind === 'call' && node.operation.setsVariable ? node.args[0] : undefined;
      const named = target && nodesIn(target).find((each) => 'reference' in each);
      if (!named || this.step.mapping.declarations.get(named.reference.name.toLowerCase())?.persistent) continue;
      const { name, offset } = named.reference;
      yield { offset, problem: `$$${name} cannot be set here.`, fix: 'Declare it under the mapping\'s "variables".' };
    }
  }

  private bind(reference: LocatedReference, formula: Formula): Field | Constant {
    const binding = this.column(reference, formula) ?? this.constant(reference, formula);
    this.bindings.set(reference, binding);
    return binding;
  }

  private column({ kind, name, offset }: LocatedReference, { text }: Formula): Field | undefined {
    if (kind !== 'name') return undefined;
    const key = name.toLowerCase();
    const found = this.variables.get(key) ?? findField(this.input, name) ?? this.outputs.get(key);
    if (found || /^(SESS|WORKFLOW)STARTTIME$/i.test(name)) return found;
    if (this.input.isOpen) return unknownField(name);
    const fields = [...this.input.fields, ...this.variables.values()];
    return this.step.field({ ...this.input, fields }, name, text, offset);
  }

  private constant(reference: LocatedReference, { text }: Formula): Constant {
    const { mapping, pipeline } = this.step;
    const { kind, name, offset } = reference;
    if (pipeline.live) {
      const value: Value = pipeline.live.values.read(reference);
      return { value: nativeOf(value, pipeline.context.timeZone), spelling: value.text, type: value.type };
    }
    const declaration = kind === 'variable' ? mapping.declarations.get(name.toLowerCase()) : undefined;
    if (kind === 'variable' && !declaration && mapping.isOutsideName?.(name) === false) {
      const known = Array.from(mapping.declarations.values(), (each) => each.name);
      const fix = known.length > 0 ? suggest(name, known) : 'Declare it under "parameters".';
      this.step.problem(text, `Neither the mapping nor the workflow declares $$${name}.`, fix, offset);
    }
    const type = declaration?.type === 'untyped' ? undefined : declaration?.type;
    return { value: null, spelling: null, type: type ?? (kind === 'name' ? 'datetime' : ('null' as ValueType)) };
  }
}

/** The checker takes `null` for a type that fits anywhere. */
function typeOf(binding: Field | Constant, loosely: boolean): ValueType {
  if (!('id' in binding)) return binding.type;
  return loosely && binding.isLoose ? 'untyped' : (binding.type.type as ValueType);
}

function asCondition(tree: Typed, reads: Field[]): Typed {
  const mayBeNumber = tree.type === 'untyped' || (tree.kind === 'reference' && reads[0]?.isLoose);
  if (isNumber(tree.type) || tree.type === 'null' || mayBeNumber) return converted(tree, conditionType(tree.type));
  throw new Failure(
    `A condition must be true or false, and this gives ${describeType(tree.type)}.`,
    'Compare it with something.',
  );
}

export function unknownResult({ name, type }: Port): Field {
  const fallback: ColumnType = { type: 'null' };
  return { name, id: UNREAD, type: type ?? fallback };
}
