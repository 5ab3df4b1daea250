// Checks YAML against a schema, and words each fault for the person who typed it.
import * as z from 'zod';
import { nearest, suggest } from '../common/nearest.ts';
import type { Path } from './component.ts';
import type { Located, Problems } from './problems.ts';
import { child, descend, entriesOf, isEmpty, toPlain, type YamlNode } from './yaml-node.ts';

type Issue = z.core.$ZodIssue;

// Most schemas are used a few times in a process, too few to repay compiling them.
z.config({ jitless: true });

const NOUNS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  record: 'a map',
  null: 'empty',
};

/** The node as the schema reads it, or undefined. `name` is the key under which it stands. */
export function parseNode<T>(schema: z.ZodType<T>, node: YamlNode, name: string, problems: Problems): T | undefined {
  const plain = toPlain(node);
  const result = schema.safeParse(plain);
  if (result.success) return result.data;

  const issues = (schema.safeParse(plain, { error: wording }).error?.issues ?? []).flatMap(inChosenBranch);
  for (const issue of issues) report(issue, node, name, problems);
  // Without its unknown keys it may be sound, and then its other problems can be found too.
  for (const issue of issues) {
    if (issue.code !== 'unrecognized_keys') return undefined;
    const holder = issue.path.reduce((value, step) => Reflect.get(Object(value), step), plain);
    for (const key of issue.keys) Reflect.deleteProperty(Object(holder), key);
  }
  return schema.safeParse(plain).data;
}

export type Fields<Shape extends Record<string, z.ZodType>> = { [Key in keyof Shape]?: z.output<Shape[Key]> };

/** Reads a map key by key, so that one bad value hides nothing else. The caller reads the keys in `others`. */
export function parseFields<Shape extends Record<string, z.ZodType>>(
  shape: Shape,
  node: YamlNode,
  problems: Problems,
  others: ReadonlySet<string> = new Set(),
): Fields<Shape> {
  const fields: Record<string, unknown> = {};
  for (const [name, entry] of entriesOf(node)) {
    if (others.has(name)) continue;
    const schema = Object.hasOwn(shape, name) ? shape[name] : undefined;
    if (!schema) reportUnknownKey(entry.key, name, [...Object.keys(shape), ...others], problems);
    else if (!isEmpty(entry.node)) fields[name] = parseNode(schema, entry.node, name, problems);
  }
  return fields as Fields<Shape>;
}

/** The entries of a map that may be absent or empty. */
export function expectMap(node: YamlNode | undefined, name: string, problems: Problems): ReturnType<typeof entriesOf> {
  if (node && node.kind !== 'map' && !isEmpty(node)) {
    problems.error(node, `"${name}" must be a map, not ${describe(node)}.`, 'Write each entry as "name: …".');
  }
  return entriesOf(node);
}

function reportUnknownKey(at: Located, name: string, known: string[], problems: Problems): void {
  problems.error(at, `"${name}" is not a known key here.`, suggest(name, known));
}

/** Only here can the schema be seen, so the names of a map's keys travel in the message. */
function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    return Object.keys(issue.inst.shape).join(' ');
  }
  if (issue.code === 'too_small') {
    return issue.origin === 'number' ? `It must be at least ${issue.minimum}.` : 'It must not be empty.';
  }
  return issue.code === 'too_big' ? `It must be at most ${issue.maximum}.` : undefined;
}

const isWrongKind = (issue: Issue): boolean => issue.path.length === 0 && expectedKinds(issue).length > 0;

function expectedKinds(issue: Issue): string[] {
  if (issue.code === 'invalid_type') return [NOUNS[issue.expected] ?? issue.expected];
  if (issue.code !== 'invalid_union' || !issue.errors.every((branch) => branch.some(isWrongKind))) return [];
  return issue.errors.flat().filter(isWrongKind).flatMap(expectedKinds);
}

/** Of a value's several forms, reports on the one that the user came nearest to. */
function inChosenBranch(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const [chosen] = issue.errors.filter((branch) => !branch.some(isWrongKind)).sort((a, b) => a.length - b.length);
  return chosen?.flatMap((inner) => inChosenBranch({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function describe(node: YamlNode): string {
  if (node.kind !== 'scalar') return `a ${node.kind}`;
  return node.value === null ? 'empty' : `"${node.value}"`;
}

function report(issue: Issue, root: YamlNode, rootName: string, problems: Problems): void {
  const path = issue.path as Path;
  const nameAt = (steps: Path): string => steps.findLast((step) => typeof step === 'string') ?? rootName;
  const name = nameAt(path);
  const found = path.reduce<YamlNode | undefined>(child, root);
  const node = found ?? descend(root, path);
  const kinds = [...new Set(expectedKinds(issue))];

  if (issue.code === 'unrecognized_keys') {
    for (const key of issue.keys) {
      reportUnknownKey(entriesOf(node).get(key)?.key ?? node, key, issue.message.split(' '), problems);
    }
  } else if (!found && issue.code !== 'custom') {
    const misspelt = nearest(name, entriesOf(node).keys());
    const fix = misspelt ? `Rename "${misspelt}" to "${name}".` : `Add "${name}:" to it.`;
    problems.error(node, `"${nameAt(path.slice(0, -1))}" has no "${name}".`, fix);
  } else if (kinds.length > 0) {
    const wanted = kinds.filter((kind) => !kinds.includes('text') || !/number|true/.test(kind)).join(' or ');
    const quote = node.kind !== 'scalar' && kinds.includes('text');
    const fix = quote ? 'If it is meant as text, put quotes around all of it.' : `Write ${wanted} here.`;
    problems.error(node, `"${name}" must be ${wanted}, not ${describe(node)}.`, fix);
  } else if (issue.code === 'invalid_value') {
    const written = node.kind === 'scalar' ? String(node.value) : '';
    problems.error(node, `"${name}" cannot be ${describe(node)}.`, suggest(written, issue.values.map(String)));
  } else if (issue.code === 'invalid_key') {
    const key = entriesOf(descend(root, path.slice(0, -1))).get(name)?.key ?? node;
    problems.error(key, `"${name}" cannot be used as a name here.`, issue.issues[0]?.message ?? issue.message);
  } else {
    const [first = '', ...rest] = issue.message.split(/(?<=\.) (?=[A-Z])/);
    if (rest.length > 0) problems.error(node, first, rest.join(' '));
    else problems.error(node, `"${name}" is not valid.`, first);
  }
}
