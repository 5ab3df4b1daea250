import { suggest } from '../common/nearest.ts';
import { Problems, type SourceFile } from './problems.ts';
import { readYaml } from './read-yaml.ts';
import type { Sources } from './sources.ts';
import { entriesOf, itemsOf, type MapNode } from './yaml-node.ts';

const KINDS = ['workflow', 'worklet', 'task', 'mapping', 'flow'] as const;
export type DefinitionKind = (typeof KINDS)[number];

export interface Definition {
  kind: DefinitionKind;
  name: string;
  node: MapNode;
}

interface Entry {
  definition: Definition | undefined;
  /** Kept apart until the file is used, so that a broken file stops only the runs that need it. */
  problems: Problems;
}

/** Finds a project's definitions by path or by name. */
export class Catalog {
  private readonly files = new Map<string, SourceFile | undefined>();
  private readonly entries = new Map<SourceFile, Entry>();
  private readonly found = new Map<string, SourceFile[]>();
  private listing: SourceFile[] | undefined;
  private byFirstWord: Map<string, number[]> | undefined;

  constructor(private readonly sources: Sources) {}

  get isWhole(): boolean {
    return this.sources.isWhole;
  }

  file(path: string): SourceFile | undefined {
    if (!this.files.has(path)) this.files.set(path, this.sources.read(path));
    return this.files.get(path);
  }

  /** The files in the project's folders, and those beside them that say they are definitions. */
  all(): SourceFile[] {
    return this.listed().flatMap(({ path }) => this.definitionFile(path) ?? []);
  }

  definitionFile(path: string): SourceFile | undefined {
    const file = this.file(path);
    return file && (path.includes('/') || declares(file, KINDS)) ? file : undefined;
  }

  load(file: SourceFile, problems: Problems): Definition | undefined {
    const entry = this.entry(file);
    for (const problem of entry.problems.list()) problems.add(problem);
    return entry.definition;
  }

  /** The file that defines `name` as the first of these kinds that has one. */
  find(kinds: readonly DefinitionKind[], name: string, problems: Problems): SourceFile | undefined {
    const key = `${kinds}:${name}`;
    const files = this.found.get(key) ?? this.search(kinds, name);
    this.found.set(key, files);
    const [first, second] = files;
    if (first && second) {
      const at = this.entry(second).definition?.node ?? { file: second, offset: 0 };
      problems.error(at, `"${name}" is also defined in ${first.path}.`, 'Rename one of them.');
    }
    return first;
  }

  names(kinds: readonly DefinitionKind[]): string[] {
    const definitions = this.all().flatMap((file) => this.entry(file).definition ?? []);
    return definitions.filter(({ kind }) => kinds.includes(kind)).map(({ name }) => name);
  }

  suggest(kinds: readonly DefinitionKind[], name: string): string {
    const names = this.names(kinds);
    return names.length > 0 ? suggest(name, names) : `Add a file to ${kinds[0]}s/ that starts "${kinds[0]}: ${name}".`;
  }

  private search(kinds: readonly DefinitionKind[], name: string): SourceFile[] {
    const listed = this.listed();
    this.byFirstWord ??= byFirstWord(listed);
    const candidates = [...new Set([name.split(' ', 1)[0] as string, UNCLEAR])]
      .flatMap((word) => this.byFirstWord?.get(word) ?? [])
      .sort((one, other) => one - other)
      .map((place) => listed[place] as SourceFile)
      .filter((file) => this.entries.get(file)?.definition ?? file.text.includes(name));
    const defines = (file: SourceFile, kind: DefinitionKind): boolean => {
      const { definition } = this.entry(file);
      return definition ? definition.kind === kind && definition.name === name : declares(file, [kind]) === name;
    };
    return kinds.map((kind) => candidates.filter((file) => defines(file, kind))).find((files) => files.length) ?? [];
  }

  listed(): SourceFile[] {
    this.listing ??= this.sources.list().flatMap((path) => this.file(path) ?? []);
    return this.listing;
  }

  private entry(file: SourceFile): Entry {
    let entry = this.entries.get(file);
    if (!entry) {
      const problems = new Problems();
      entry = { definition: identify(file, problems), problems };
      this.entries.set(file, entry);
    }
    return entry;
  }
}

/** The name that a file gives itself, read without parsing it, as it may be broken. */
function declares(file: SourceFile, kinds: readonly DefinitionKind[]): string | undefined {
  return new RegExp(`^(?:\\{\\s*)?"?(?:${kinds.join('|')})"?: *["']?([^\\s"',]+)`, 'm').exec(file.text)?.[1];
}

const UNCLEAR = '';

/** The files' places by the first word of their names, so that a search parses no file that only mentions a name. */
function byFirstWord(files: SourceFile[]): Map<string, number[]> {
  // Any other spelling, such as a number, an escape or an anchor, takes the parser to read.
  const plain = new RegExp(
    `^(?:(?:#.*)?\\r?\\n)*(?:\\{\\s*)?"?(?:${KINDS.join('|')})"?: +["']?([A-Za-z_][\\w.-]*)["',\\s]`,
  );
  const places = new Map<string, number[]>();
  for (const [place, { text }] of files.entries()) {
    const word = plain.exec(text.slice(0, 2000))?.[1] ?? UNCLEAR;
    if (!places.get(word)?.push(place)) places.set(word, [place]);
  }
  return places;
}

/** An import marks what it could not carry over, and that must not run until a person has mended it. */
function unmarked(node: MapNode, problems: Problems): MapNode {
  const mark = node.entries.get('needs_work');
  for (const reason of mark ? itemsOf(mark.node) : []) {
    const text = reason.kind === 'scalar' ? reason.value : '';
    problems.error(reason, `It needs work after its import: ${text}`, 'Mend that, then delete this line.');
  }
  return mark ? { ...node, entries: new Map([...node.entries].filter(([, entry]) => entry !== mark)) } : node;
}

function identify(file: SourceFile, problems: Problems): Definition | undefined {
  const node = readYaml(file, problems);
  if (!node) return undefined;
  for (const [key, entry] of entriesOf(node)) {
    const kind = KINDS.find((known) => known === key);
    if (!kind || node.kind !== 'map') continue;
    const name = entry.node.kind === 'scalar' ? String(entry.node.value ?? '') : '';
    if (/^[\p{L}\p{N}_][\p{L}\p{N}_. -]*$/u.test(name)) return { kind, name, node: unmarked(node, problems) };
    problems.error(entry.node, `The ${kind} needs a name.`, `Use letters, digits, "_" and "-": "${kind}: nightly".`);
    return undefined;
  }
  problems.error(node, 'The file does not say what it is.', `Start it with ${KINDS.join(':, ')}: and a name.`);
  return undefined;
}
