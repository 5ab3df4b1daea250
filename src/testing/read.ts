// Finds a project's tests, and reads each file into one test or its cases.
import { readdirSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Definition } from '../definition/catalog.ts';
import { readConnections } from '../definition/connections.ts';
import { parseNode } from '../definition/parse-node.ts';
import type { ConnectionPlan } from '../definition/plan.ts';
import { Problems, type SourceFile } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { readYaml } from '../definition/read-yaml.ts';
import { TESTS_FOLDER } from '../definition/sources.ts';
import { child, entriesOf, itemsOf, type MapNode, merge, without, type YamlNode } from '../definition/yaml-node.ts';
import { checkAct, findSubject } from './check.ts';
import { type ActFields, testFields } from './schema.ts';

/** What a later run takes over from the first, while it runs the same thing. */
const INHERITED = ['run', 'params', 'param_file', 'stand_in', 'real'] as const;

/** One run of a test. */
export interface Act extends ActFields {
  subject: Definition;
  node: YamlNode;
}

export interface Test {
  name: string;
  node: YamlNode;
  env?: Record<string, string>;
  connections: Record<string, ConnectionPlan>;
  timeLimit: number;
  acts: Act[];
}

/** Every YAML file in tests/. The folders below it may hold data too, so there a test must say that it is one. */
export function testFiles({ catalog }: Project, root: string): SourceFile[] {
  const folder = join(root, TESTS_FOLDER);
  const isThere = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  return (isThere ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [])
    .map((path) => path.replaceAll(sep, '/'))
    .filter((path) => /(^|\/)[^./][^/]*\.ya?ml$/i.test(path))
    .sort()
    .flatMap((path) => {
      const file = catalog.file(`${TESTS_FOLDER}/${path}`);
      return file && (!path.includes('/') || /^(\{\s*)?"?test"? *:/m.test(file.text)) ? file : [];
    });
}

function readTest(node: YamlNode, name: string, project: Project, root: string, problems: Problems): Test[] {
  const fields = parseNode(testFields, node, 'test', problems);
  if (!fields) return [];
  const later = itemsOf(child(node, 'followed_by')).map((own, index) => {
    const given = fields.followed_by?.[index] ?? {};
    const isSame = given.run === undefined || given.run === fields.run;
    const inherited = Object.fromEntries(INHERITED.map((key) => [key, isSame ? fields[key] : undefined]));
    return { ...inherited, ...given, node: own };
  });
  const acts = [{ ...fields, node }, ...later].flatMap((written) => {
    const subject = findSubject(written, project, problems);
    return subject ? { ...written, subject } : [];
  });
  for (const act of acts) checkAct(act, acts[acts.indexOf(act) - 1], project, root, problems);
  const declared = readConnections(child(node, 'connections'), project.components.connectors, problems);
  const connections = Object.fromEntries(Array.from(declared, ([key, { url, options }]) => [key, { url, options }]));
  return [{ name, node, env: fields.env, connections, timeLimit: fields.time_limit ?? 60_000, acts }];
}

export function readTests(file: SourceFile, project: Project, root: string, problems: Problems): Test[] {
  const node = readYaml(file, problems);
  if (!node) return [];
  if (!child(node, 'test')) {
    problems.error(
      node,
      'The file does not say that it is a test.',
      'Start it with test: and a name, or move it to a folder below.',
    );
    return [];
  }
  const cases = [...entriesOf(child(node, 'cases'))];
  const name = parseNode(testFields, node, 'test', cases.length > 0 ? problems : new Problems())?.test ?? '';
  if (cases.length === 0) return readTest(node, name, project, root, problems);
  const common = without(node as MapNode, 'cases');
  return cases.flatMap(([title, entry]) =>
    readTest(merge(common, entry.node), `${name}: ${title}`, project, root, problems),
  );
}
