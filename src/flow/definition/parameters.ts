// Fills in #{parameter} and the project's placeholders before a flow's options are read.
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { expectMap, parseFields } from '../../definition/parse-node.ts';
import type { Problems } from '../../definition/problems.ts';
import { typedConstant } from '../../definition/variables.ts';
import { child, locate, type ScalarNode, type YamlNode } from '../../definition/yaml-node.ts';
import { fillParameters } from '../../language/nifi/index.ts';
import { NO_NAMES, splitText } from '../../language/placeholders.ts';
import { renderText, renderUrl } from '../../language/render.ts';
import type { Syntax, Template } from '../../language/template.ts';
import { parameterFields } from './schemas.ts';

/** What a run gives a flow. A check has none of it. */
export interface Inputs {
  params: ReadonlyMap<string, string>;
  secret(name: string): string | undefined;
  env(name: string): string | undefined;
}

/** A value that only a run would have. */
class Unknown extends Error {}

class Missing extends Failure {}

/** The parameters that a flow or a group can see. */
export class Parameters {
  private readonly declared = new Map<string, ScalarNode | undefined>();
  private readonly reading = new Set<string>();

  /** @param overrides The environment's values. @param names Collects the names that any group declares. */
  constructor(
    private readonly outer: Parameters | undefined,
    private readonly inputs: Inputs | undefined,
    private readonly overrides: YamlNode | undefined,
    readonly names = new Set<string>(),
  ) {}

  /** Those of a flow or a group within these. */
  within(node: YamlNode | undefined, problems: Problems): Parameters {
    const inner = new Parameters(this, this.inputs, this.overrides, this.names);
    for (const [name, { key, node: written }] of expectMap(node, 'parameters', problems)) {
      const { type, required } = parseFields(parameterFields, written, problems);
      const value = inner.declare(name, written);
      if (written.kind === 'list') problems.error(written, `"${name}" cannot be a list.`, 'Write it as text.');
      if (value && type && !String(value.value).includes('#{')) {
        typedConstant(value, type === 'date' ? 'datetime' : type, problems);
      } else if (!value && required && this.inputs) problems.error(key, ...missing(name));
    }
    return inner;
  }

  declare(name: string, written: YamlNode): ScalarNode | undefined {
    const { file, offset } = written;
    const given = this.inputs?.params.get(name);
    const node = child(this.overrides, name) ?? child(written, 'default') ?? written;
    const own = node.kind === 'scalar' && node.value !== null ? node : undefined;
    const value: typeof own =
      given === undefined ? own : { kind: 'scalar', value: given, quoted: true, file, offset, end: offset };
    this.declared.set(name, value);
    this.names.add(name);
    return value;
  }

  /** A copy with its texts filled in. Those that could not be are added to `unfilled`. */
  fill(node: YamlNode, problems: Problems, unfilled: YamlNode[], isUnused = false): YamlNode {
    const fill = (inner: YamlNode): YamlNode => this.fill(inner, problems, unfilled, isUnused);
    if (node.kind === 'list') return { ...node, items: node.items.map(fill) };
    if (node.kind === 'map') {
      const entries = Array.from(
        node.entries,
        ([name, entry]) => [name, { ...entry, node: fill(entry.node) }] as const,
      );
      return { ...node, entries: new Map(entries) };
    }
    if (typeof node.value !== 'string' || !node.value.includes('{')) return node;
    try {
      const text = this.text(node.value);
      return { ...node, value: String(Number(text)) === text && Number.isFinite(Number(text)) ? Number(text) : text };
    } catch (error) {
      if (!(error instanceof Failure || error instanceof Unknown)) throw error;
      if (error instanceof Failure && !(isUnused && error instanceof Missing))
        problems.error(locate(node, '#{'), error.problem, error.fix ?? '');
      unfilled.push(node);
      return node;
    }
  }

  template(text: string, syntax: Syntax): Template {
    const parts = splitText(text, NO_NAMES).map((part) => {
      if (typeof part === 'string') return fillParameters(part, (name) => this.value(name));
      const { source, reference } = part;
      if (reference.kind !== 'variable' && reference.kind !== 'secret' && reference.kind !== 'env') return source;
      const { kind, name } = reference;
      if (kind !== 'variable' && !this.inputs) throw new Unknown();
      const value = kind === 'variable' ? this.value(name) : this.inputs?.[kind](name);
      if (value !== undefined) return { source, value: { type: 'string', text: value } as const };
      throw new Failure(`${source} is not set.`, `Set ${name} in the environment.`);
    });
    return { $syntax: syntax, parts };
  }

  private text(written: string): string {
    const template = this.template(written, 'text');
    return /^[a-z][a-z\d+]+:\/\/\S*$/.test(written) ? renderUrl(template) : renderText(template.parts);
  }

  private value(name: string, asker: Parameters = this): string {
    // A group's parameter may be made from the outer one of the same name.
    if (!this.declared.has(name) || this.reading.has(name)) {
      if (this.outer) return this.outer.value(name, asker);
      if (asker.visible().includes(name)) throw new Failure(`"${name}" depends on itself.`, 'Give it a constant.');
      const known = asker.visible();
      const fix = known.length > 0 ? suggest(name, known) : 'Declare it under "parameters".';
      throw new Failure(`There is no parameter "${name}".`, fix);
    }
    const node = this.declared.get(name);
    if (!node) throw this.inputs ? new Missing(...missing(name)) : new Unknown();
    this.reading.add(name);
    try {
      return this.text(String(node.value));
    } finally {
      this.reading.delete(name);
    }
  }

  private visible(): string[] {
    return [...this.declared.keys(), ...(this.outer?.visible() ?? [])];
  }
}

function missing(name: string): [cause: string, fix: string] {
  return [`The parameter "${name}" has no value.`, `Give it with --param ${name}=…, or add a default.`];
}
