// From a mapping's YAML to its plan.
import { suggest } from '../../common/nearest.ts';
import type { Catalog, Definition } from '../../definition/catalog.ts';
import { bareName, TASK_NAME } from '../../definition/language-fields.ts';
import { expectMap, parseFields, parseNode } from '../../definition/parse-node.ts';
import type { Located, Problems } from '../../definition/problems.ts';
import { readVariables } from '../../definition/variables.ts';
import { child, descend, entriesOf, merge, toPlain, without, type YamlNode } from '../../definition/yaml-node.ts';
import { stepKinds } from '../steps/list.ts';
import { type MappletOptions, mappletStep } from '../steps/mapplet.ts';
import { linkSteps, type WrittenStep } from './links.ts';
import type { Declaration, Mapping } from './mapping.ts';
import { keepsField, mappingFields, stepFields } from './schema.ts';

const SECTIONS = new Set(['mapping', 'parameters', 'variables', 'steps']);
const KINDS = new Map(stepKinds.map((kind) => [kind.kind, kind]));
const KIND_NAMES = new Set(KINDS.keys());
const MOST_STEPS = 5000;
/** Where a source's or a target's rows are. An override that gives one of these replaces the others. */
const PLACES = [
  ['file', 'file_list', 'connection'],
  ['file', 'file_list', 'table'],
  ['file', 'file_list', 'query'],
];

export function findMapping(catalog: Catalog, name: string, at: Located, problems: Problems): Definition | undefined {
  const file = catalog.find(['mapping'], name, problems);
  if (!file) problems.error(at, `There is no mapping "${name}".`, catalog.suggest(['mapping'], name));
  return file && catalog.load(file, problems);
}

/** `overrides` maps steps' names to options that merge into theirs. */
export function readMapping(
  definition: Definition,
  catalog: Catalog,
  problems: Problems,
  overrides?: YamlNode,
): Mapping {
  const reader = new Reader(catalog, problems, entriesOf(overrides));
  const settings = reader.read(definition, '', []);
  const known = reader.steps.map(({ name }) => name);
  for (const [name, { key }] of entriesOf(overrides)) {
    if (!known.includes(name)) problems.error(key, `The mapping has no step "${name}".`, suggest(name, known));
  }
  return {
    name: definition.name,
    settings,
    declarations: reader.declarations,
    steps: linkSteps(reader.steps, problems),
  };
}

function overridden(body: YamlNode, override: YamlNode): YamlNode {
  const given = [...entriesOf(override).keys()];
  const rivals = PLACES.filter((place) => place.some((key) => given.includes(key))).flat();
  return merge(body.kind === 'map' ? without(body, ...rivals.filter((key) => !given.includes(key))) : body, override);
}

class Reader {
  readonly steps: WrittenStep[] = [];
  readonly declarations = new Map<string, Declaration>();
  private readonly written = new Map<Declaration, string>();

  constructor(
    private readonly catalog: Catalog,
    private readonly problems: Problems,
    private readonly overrides: ReturnType<typeof entriesOf>,
  ) {}

  read(definition: Definition, prefix: string, within: Definition[]): Mapping['settings'] {
    const { node } = definition;
    const { description: _, ...settings } = parseFields(mappingFields, node, this.problems, SECTIONS);
    const mapplet = prefix ? definition.name : undefined;
    this.declare(child(node, 'parameters'), false, mapplet);
    this.declare(child(node, 'variables'), true, mapplet);
    const entries = expectMap(child(node, 'steps'), 'steps', this.problems);
    if (entries.size === 0)
      this.problems.error(node, 'There are no steps.', 'Add "steps:" with a source and a target.');
    for (const [name, entry] of entries) {
      if (!TASK_NAME.test(name))
        this.problems.error(entry.key, `"${name}" cannot name a step.`, 'Use letters, digits, "_" and "-".');
      const step = this.step(`${prefix}${name}`, prefix, entry.key, entry.node);
      if (this.steps.push(step) > MOST_STEPS) {
        this.problems.error(entry.key, `The mapping has more than ${MOST_STEPS} steps.`, 'Split it.');
        this.problems.throwErrors();
      }
      if (step.kind === mappletStep) this.inline(step, [...within, definition]);
    }
    return settings;
  }

  private declare(section: YamlNode | undefined, persistent: boolean, mapplet: string | undefined): void {
    const keeps = new Map<string, Declaration['keeps'] | undefined>();
    const entries = Array.from(entriesOf(section), ([name, { key, node }]) => {
      const own = persistent ? child(node, 'keeps') : undefined;
      keeps.set(bareName(name), own && parseNode(keepsField, own, 'keeps', this.problems));
      return [name, { key, node: own && node.kind === 'map' ? without(node, 'keeps') : node }] as const;
    });
    const plain = section?.kind === 'map' ? { ...section, entries: new Map(entries) } : section;
    for (const [key, { plan, node }] of readVariables(plain, this.problems)) {
      const declaration = {
        ...plan,
        persistent: persistent || plan.persistent,
        mapplet,
        keeps: keeps.get(plan.name) ?? 'last',
      };
      const [other, text] = [this.declarations.get(key), JSON.stringify(toPlain(node))];
      if (!other) {
        this.declarations.set(key, declaration);
        this.written.set(declaration, text);
      } else if (mapplet === undefined) {
        this.problems.error(node, `"${plan.name}" is both a parameter and a variable.`, 'Rename one.');
      } else if (other.mapplet !== undefined && this.written.get(other) !== text) {
        const fix = 'Rename one, or declare it in the mapping that uses both.';
        this.problems.error(node, `The mapplet "${other.mapplet}" declares "${plan.name}" otherwise.`, fix);
      }
    }
  }

  private step(name: string, prefix: string, at: Located, node: YamlNode): WrittenStep {
    const { problems } = this;
    const { from = [] } = parseFields(stepFields, node, problems, KIND_NAMES);
    const step: WrittenStep = {
      name,
      prefix,
      at,
      options: undefined,
      body: node,
      from,
      fromNode: descend(node, ['from']),
    };
    const keys = [...entriesOf(node).keys()];
    const [first = '', second] = keys.filter((key) => KINDS.has(key));
    const [kind, body] = [KINDS.get(first), child(node, first)];
    if (second) problems.error(at, `"${name}" has two kinds, "${first}" and "${second}".`, 'Make it two steps.');
    else if (!kind && keys.every((key) => Object.hasOwn(stepFields, key))) {
      problems.error(at, `"${name}" has no kind.`, `Add one of: ${[...KIND_NAMES].join(', ')}.`);
    }
    if (!kind || !body) return step;
    const override = this.overrides.get(name)?.node;
    // An override may repeat the step's kind, as the mapping has it.
    const inner = entriesOf(override).size === 1 ? child(override, first) : undefined;
    step.body = override ? overridden(body, inner?.kind === body.kind ? inner : override) : body;
    step.options = parseNode(kind.options, step.body, first, problems);
    return step.options === undefined ? step : { ...step, kind };
  }

  private inline(step: WrittenStep, within: Definition[]): void {
    const at = descend(step.body, ['name']);
    const mapplet = findMapping(this.catalog, (step.options as MappletOptions).name, at, this.problems);
    if (mapplet && within.includes(mapplet)) {
      const cycle = [...within.slice(within.indexOf(mapplet)), mapplet].map(({ name }) => name);
      this.problems.error(at, `These form a cycle: ${cycle.join(' uses ')}.`, 'Remove one of the uses.');
    }
    if (mapplet && !within.includes(mapplet)) this.read(mapplet, `${step.name}.`, within);
    else step.kind = undefined;
  }
}
