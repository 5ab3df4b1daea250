// A mapping's parameters and variables, and the placeholders in its options.
import { Failure } from '../common/failure.ts';
import { mapTexts } from '../definition/options.ts';
import { orderOf } from '../language/expression/comparison.ts';
import { convertValue, datetimeValue, evaluate, type Reference } from '../language/expression/index.ts';
import { type Native, typeOfValue } from '../language/expression/types.ts';
import { nativeOf, storedValue } from '../language/expression/values.ts';
import { mayHoldPlaceholders, NO_NAMES, splitText } from '../language/placeholders.ts';
import { renderText, renderUrl } from '../language/render.ts';
import type { Syntax, Template } from '../language/template.ts';
import { typeDefault, type Value } from '../language/value.ts';
import type { Declaration, Mapping } from './definition/mapping.ts';
import type { Outside } from './surroundings.ts';

export class MappingValues {
  private readonly started = new Map<string, Value | 'starting'>();
  private readonly cells = new Map<Declaration, { current: Native }>();

  /** `passed` and `saved` are by lower-case key: `$$name`, or `$inputfile1` for a session parameter. */
  constructor(
    private readonly mapping: Mapping,
    private readonly outside: Outside,
    private readonly passed: Map<string, Value> = new Map(),
    private readonly saved: Map<string, Value> = new Map(),
    readonly startedAt = Date.now(),
  ) {}

  /** So that a missing or wrong value shows before any data is touched. */
  startAll(): void {
    for (const declaration of this.mapping.declarations.values()) this.start(declaration);
  }

  /** A variable reads as its start value for the whole session. */
  read = (reference: Reference): Value => {
    const key = reference.name.toLowerCase();
    const declaration = reference.kind === 'variable' && this.mapping.declarations.get(key);
    if (declaration) return this.start(declaration);
    if (reference.kind === 'name' && key === 'sessstarttime')
      return datetimeValue(this.startedAt, this.outside.timeZone);
    return (reference.kind === 'parameter' && this.parameter(key)) || this.outside.read(reference);
  };

  template(text: string, syntax: Syntax): Template {
    const known = {
      ...NO_NAMES,
      variable: (name: string) => this.mapping.declarations.has(name.toLowerCase()),
      parameter: (name: string) => this.parameter(name.toLowerCase()) !== undefined,
    };
    const parts = splitText(text, known, syntax).flatMap((part): Template['parts'] => {
      if (typeof part === 'string')
        return mayHoldPlaceholders(part) ? this.outside.template(part, syntax).parts : [part];
      const { reference, source } = part;
      const isOurs = reference.kind === 'parameter' || known.variable(reference.name);
      return isOurs ? [{ source, value: this.read(reference) }] : this.outside.template(source, syntax).parts;
    });
    return { $syntax: syntax, parts };
  }

  fill<Options>(options: Options): Options {
    return mapTexts(options, (text, syntax) => {
      if (syntax) return this.template(text, syntax);
      if (!mayHoldPlaceholders(text)) return text;
      const isUrl = /^[a-z][a-z\d+]+:\/\/\S*$/.test(text);
      return isUrl ? renderUrl(this.template(text, 'url')) : renderText(this.template(text, 'text').parts);
    }) as Options;
  }

  /** What SETVARIABLE and its kin change. */
  cell(name: string): { current: Native } {
    const declaration = this.mapping.declarations.get(name.toLowerCase()) as Declaration;
    const cell = this.cells.get(declaration) ?? { current: nativeOf(this.start(declaration), this.outside.timeZone) };
    this.cells.set(declaration, cell);
    return cell;
  }

  /** The variables that have been set so far, by name in lower case. */
  changed(): Map<string, Value> {
    const stored = (declaration: Declaration, current: Native) =>
      storedValue(current, typeOfValue(this.start(declaration).type), this.outside.timeZone);
    const set = [...this.mapping.declarations].flatMap(([key, declaration]): [string, Value][] => {
      const current = this.cells.get(declaration)?.current ?? null;
      return current === null ? [] : [[key, stored(declaration, current)]];
    });
    return new Map(set);
  }

  restore(changed: [name: string, value: Value][]): void {
    for (const [name, value] of changed)
      if (this.mapping.declarations.has(name)) this.cell(name).current = nativeOf(value, this.outside.timeZone);
  }

  /** Each parameter and variable as the session leaves it, by name in lower case. */
  final(): Map<string, Value> {
    return new Map(Array.from(this.mapping.declarations, ([key, declaration]) => [key, this.end(declaration)]));
  }

  private parameter(key: string): Value | undefined {
    if (key === 'pmmappingname') return { type: 'string', text: this.mapping.name };
    return this.outside.given(`$${key}`) ?? this.passed.get(`$${key}`);
  }

  private start(declaration: Declaration): Value {
    const { name, type } = declaration;
    const known = this.started.get(name);
    if (known === 'starting') throw new Failure(`The value of $$${name} depends on itself.`, 'Mend its declaration.');
    if (known) return known;
    this.started.set(name, 'starting');
    const found = this.firstValue(declaration);
    try {
      const value = type === 'untyped' ? found : convertValue(found, type, this.outside.timeZone);
      this.started.set(name, value);
      return value;
    } catch (error) {
      throw error instanceof Failure
        ? new Failure(`$$${name} has the type ${type}. ${error.problem}`, error.fix)
        : error;
    }
  }

  private firstValue({ name, type, mapplet, persistent, expression, value, required }: Declaration): Value {
    const { outside } = this;
    const key = `$$${name.toLowerCase()}`;
    const found =
      (mapplet === undefined ? undefined : outside.given(`${mapplet.toLowerCase()}.${key}`)) ??
      outside.given(key) ??
      this.passed.get(key) ??
      (persistent ? this.saved.get(name.toLowerCase()) : undefined);
    if (found) return found;
    if (expression) {
      const { timeZone } = outside;
      return evaluate(expression.$expression, { read: this.read, now: this.startedAt, timeZone, random: Math.random });
    }
    if (value) return { ...value, text: this.fill(value.text) };
    if (!required) return { type, text: typeDefault(type) ?? null };
    throw new Failure(
      `The mapping's parameter $$${name} is required, and has no value.`,
      `Set it in the parameter file, under the session's "with", or with --param ${name}=….`,
    );
  }

  private end(declaration: Declaration): Value {
    const start = this.start(declaration);
    const current = this.cells.get(declaration)?.current ?? null;
    if (current === null) return start;
    const { timeZone } = this.outside;
    const [type, first] = [typeOfValue(start.type), nativeOf(start, timeZone)];
    const sign = { max: 1, min: -1, last: 0 }[declaration.keeps];
    return first !== null && orderOf(type)(first, current) * sign > 0 ? start : storedValue(current, type, timeZone);
  }
}
