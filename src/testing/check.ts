// Checks the names and paths in a test against its project, so that a slip cannot pass for a result.

import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { suggest } from '../common/nearest.ts';
import type { Definition } from '../definition/catalog.ts';
import type { Path } from '../definition/component.ts';
import { bareName } from '../definition/language-fields.ts';
import type { Located, Problems } from '../definition/problems.ts';
import { connectionsOf, type Project } from '../definition/project.ts';
import { child, descend, entriesOf, type YamlNode } from '../definition/yaml-node.ts';
import { relationshipNamed } from '../flow/definition/routes.ts';
import { filesIn } from './named-files.ts';
import { type Names, namesIn } from './names.ts';
import type { Act } from './read.ts';
import { isPattern, withoutRounds } from './stand-ins/casting.ts';

const RUNNABLE = ['workflow', 'task', 'flow', 'mapping'] as const;

/** The keys that only some kinds of definition can use. */
const ONLY_FOR: Record<string, string[]> = {
  'workflow or task': ['param_file', 'resume', 'given.events', 'expect.tasks', 'expect.variables'],
  mapping: [
    'given.rows',
    'expect.rows',
    'expect.rows_read',
    'expect.rows_written',
    'expect.rows_rejected',
    'expect.rows_filtered',
  ],
  flow: ['expect.dead_letters', 'expect.queued'],
};
const OF_PROCESSORS = ['route', 'attributes', 'content'];

export function findSubject(
  { run, node }: Pick<Act, 'run' | 'node'>,
  { catalog }: Project,
  problems: Problems,
): Definition | undefined {
  if (run === undefined) {
    problems.error(node, 'The test has no "run".', 'Name the workflow, mapping or flow that it runs.');
    return undefined;
  }
  const file = /\.ya?ml$/i.test(run) ? catalog.file(run) : catalog.find(RUNNABLE, run, problems);
  const definition = file && catalog.load(file, problems);
  if (definition && definition.kind !== 'worklet') return definition;
  if (definition || !file) {
    problems.error(
      descend(node, ['run']),
      `There is no workflow, task, mapping or flow "${run}".`,
      catalog.suggest(RUNNABLE, run),
    );
  }
  return undefined;
}

class ActChecker {
  private readonly names = new Map<string, Names | undefined>();

  constructor(
    private readonly act: Act,
    private readonly project: Project,
    private readonly problems: Problems,
  ) {}

  error(path: Path, cause: string, fix: string): void {
    const holder = descend(this.act.node, path.slice(0, -1));
    const at: Located = entriesOf(holder).get(String(path.at(-1)))?.key ?? descend(this.act.node, path);
    this.problems.error(at, cause, fix);
  }

  /** The names of the definition under test, or of the one before a slash. */
  within(written: string): [names: Names | undefined, name: string] {
    const [, owner = '', name = written] = /^([^/]+)\/(.*)$/.exec(written) ?? [];
    if (!this.names.has(owner)) {
      const { catalog } = this.project;
      const file = owner ? catalog.find(['workflow', 'flow'], owner, this.problems) : undefined;
      const definition = owner ? file && catalog.load(file, this.problems) : this.act.subject;
      this.names.set(owner, definition && namesIn(definition, this.project));
    }
    return [this.names.get(owner), name];
  }

  known(
    path: Path,
    written: string,
    noun: string,
    listOf: (names: Names) => Iterable<string>,
    fold = withoutRounds,
  ): void {
    const [names, name] = this.within(written);
    const known = names ? [...listOf(names)] : [];
    if (known.some((each) => fold(each) === fold(name))) return;
    const fix = names
      ? suggest(name, known)
      : this.project.catalog.suggest(['workflow', 'flow'], written.split('/')[0] ?? '');
    this.error(path, `There is no ${noun} "${written}".`, names && known.length === 0 ? 'Remove it.' : fix);
  }

  /** Checks each key of a section. */
  keys(
    section: string,
    noun: string,
    listOf: (names: Names) => Iterable<string>,
    fold?: (name: string) => string,
  ): void {
    const path = section.split('.');
    for (const name of entriesOf(path.reduce<YamlNode | undefined>(child, this.act.node)).keys()) {
      if (!isPattern(name) || section !== 'stand_in') this.known([...path, name], name, noun, listOf, fold);
    }
  }

  routes(): void {
    for (const written of Object.keys(this.act.expect?.routes ?? {})) {
      const [names, name] = this.within(written);
      const isKnown = [...(names?.processors ?? [])].some(
        ([processor, all]) =>
          name.startsWith(`${processor}.`) && relationshipNamed(name.slice(processor.length + 1), all),
      );
      const listOf = ({ processors }: Names) =>
        [...processors].flatMap(([processor, all]) => all.map((each) => `${processor}.${each}`));
      if (!isKnown) this.known(['expect', 'routes', written], written, 'route', listOf);
    }
  }

  outcomes(): void {
    for (const [written, outcomes] of Object.entries(this.act.stand_in ?? {})) {
      const [names, name] = this.within(written);
      if (!names?.workers.includes(name)) continue;
      const relationships = names.processors.get(name);
      for (const [index, outcome] of outcomes.entries()) {
        const path = ['stand_in', written, index];
        for (const key of Object.keys(outcome).filter((each) => each !== 'fails')) {
          if (OF_PROCESSORS.includes(key) === (relationships !== undefined)) continue;
          this.error([...path, key], `"${key}" is not for a ${relationships ? 'processor' : 'task'}.`, 'Remove it.');
        }
        for (const route of outcome.route ?? []) {
          if (!relationships || relationshipNamed(route, relationships)) continue;
          this.error([...path, 'route'], `"${written}" has no relationship "${route}".`, suggest(route, relationships));
        }
      }
    }
  }
}

export function checkAct(act: Act, before: Act | undefined, project: Project, root: string, problems: Problems): void {
  const checker = new ActChecker(act, project, problems);
  const { kind, node } = act.subject;
  const unfit = Object.entries(ONLY_FOR).flatMap(([kinds, keys]) =>
    keys
      .filter((key) => !kinds.split(' ').includes(kind) && key.split('.').reduce<YamlNode | undefined>(child, act.node))
      .map((key) => [key, kinds] as const),
  );
  for (const [key, kinds] of unfit)
    checker.error(key.split('.'), `"${key}" is for a ${kinds}, and this runs a ${kind}.`, 'Remove it.');
  if (unfit.length > 0) return;
  if (act.resume && before?.subject !== act.subject)
    checker.error(['resume'], 'The run before it is of something else.', 'Remove "run".');

  const lower = (name: string): string => bareName(name).toLowerCase();
  checker.keys('stand_in', 'working task or receiving processor', (names) => names.workers);
  checker.keys('given.rows', 'source or lookup', (names) => names.sources);
  checker.keys('given.items', 'processor', (names) => names.processors.keys());
  checker.keys('given.events', 'awaited event', (names) => names.events, lower);
  checker.keys('expect.tasks', 'task', (names) => names.tasks);
  for (const name of Object.keys(act.expect?.tasks ?? {}).filter((each) => each.includes('/'))) {
    checker.error(['expect', 'tasks', name], `"${name}" is of another run.`, 'Give that workflow a test of its own.');
  }
  checker.keys('expect.variables', 'variable', (names) => names.variables, lower);
  checker.routes();
  checker.outcomes();
  for (const [index, name] of (act.real ?? []).entries()) {
    const listOf = ({ tasks, processors, services }: Names): string[] => [...tasks, ...processors.keys(), ...services];
    if (!isPattern(name)) checker.known(['real', index], name, 'task, processor or service', listOf);
  }

  const connections = [...connectionsOf(project, child(node, 'connections'), problems).keys()];
  for (const path of [['given', 'sql'], ['given', 'tables'], ['expect', 'tables'], ['connections']]) {
    for (const name of entriesOf(path.reduce<YamlNode | undefined>(child, act.node)).keys()) {
      if (connections.includes(name) || (name.includes(':') && path[0] !== 'connections')) continue;
      checker.error([...path, name], `There is no connection "${name}".`, suggest(name, connections));
    }
  }
  for (const [path, file] of filesIn(act)) {
    if (file === undefined || existsSync(resolve(root, file))) continue;
    const beside = posix.join(posix.dirname(act.node.file.path), file);
    const fix = `Give its path from the project's root${existsSync(resolve(root, beside)) ? `: ${beside}` : '.'}`;
    checker.error(path, `${file} does not exist.`, fix);
  }
}
