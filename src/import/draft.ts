// The project that an importer fills in.

const FOLDER_OF = { workflow: 'workflows', worklet: 'worklets', task: 'tasks', mapping: 'mappings', flow: 'flows' };

export type ImportedKind = keyof typeof FOLDER_OF;
export type Yaml = Record<string, unknown>;

export interface Export {
  /** As the user gave it. */
  path: string;
  bytes: Buffer;
}

export interface Imported {
  kind: ImportedKind;
  /** What the report calls it, where that is not its kind. */
  label?: string;
  name: string;
  file: string;
  /** The file's keys after the first. Those that are undefined or empty are left out. */
  body: Yaml;
  /** What did not carry over, each with its place in the export. With any, the object refuses to run. */
  reasons: Set<string>;
  /** What carried over, but should be looked at. */
  notes: Set<string>;
}

export type Importer = (exports: Export[], draft: Draft) => void | Promise<void>;

const WINDOWS_PATH = /(?<![\w$])[A-Za-z]:[\\/]|(?<![^\s"'])\\\\\w/;

/** A name that a task, step, processor or connection can have. */
export function plainName(name: string): string {
  return (
    name
      .normalize()
      .replace(/[^\p{L}\p{N}_-]+/gu, '_')
      .replace(/^-/, '_') || '_'
  );
}

/** `wanted`, or that with a number, whichever is not yet among `taken` in any letter case. It is added to them. */
export function freshName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted}_${number}`;
  taken.add(name.toLowerCase());
  return name;
}

export const isSecretName = (name: string): boolean => /(password|passwd|pwd|secret|token|api_?key)$/i.test(name);

export class Draft {
  readonly objects: Imported[] = [];
  /** By name: a URL or a map of options, with whatever the export does not say left to fill in. */
  readonly connections = new Map<string, unknown>();
  /** Values and services that the exports do not give, each with its file. */
  readonly blanks = new Set<string>();
  /** Other files to write, by their paths from the project's root. */
  readonly files = new Map<string, string>();
  private readonly names = new Map<ImportedKind, Set<string>>();

  constructor(private readonly movedPaths: [from: string, to: string][]) {}

  /** Its name gets a number if another of its kind has that name. */
  add(kind: ImportedKind, wanted: string): Imported {
    const taken = this.names.get(kind) ?? new Set();
    this.names.set(kind, taken);
    const name = freshName(plainName(wanted), taken);
    const file = `${FOLDER_OF[kind]}/${name}.yaml`;
    const object: Imported = { kind, name, file, body: {}, reasons: new Set(), notes: new Set() };
    if (name !== wanted) object.notes.add(`It was called "${wanted}".`);
    this.objects.push(object);
    return object;
  }

  remove(object: Imported): void {
    this.objects.splice(this.objects.indexOf(object), 1);
    this.names.get(object.kind)?.delete(object.name.toLowerCase());
  }

  /** Gives the name to use. The first description of a connection stands. */
  connection(wanted: string, settings: unknown): string {
    const name = plainName(wanted);
    if (!this.connections.has(name)) this.connections.set(name, settings);
    return name;
  }

  /** No export names its mail server. */
  mailConnection(): string {
    return this.connection('mail', 'smtp://host.invalid:25');
  }

  /** The reference that takes a password's place. */
  secret(...words: string[]): string {
    return `{secret:${words.join('_').replace(/\W+/g, '_').toUpperCase()}}`;
  }

  /** Applies --map-path to a path or a command, and notes a Windows path that is left. */
  moved(text: string, { notes }: Pick<Imported, 'notes'>): string {
    const moved = this.movedPaths.reduce((sofar, [from, to]) => {
      const steps = from.replace(/[\\/]+$/, '').split(/[\\/]/);
      const spelt = steps.map((step) => step.replace(/[^\w ]/g, '\\$&')).join('[\\\\/]');
      const pattern = new RegExp(
        `(?<![\\w./\\\\])${spelt}(?![\\w.-])([\\\\/][^\\s"']*)?`,
        WINDOWS_PATH.test(from) ? 'gi' : 'g',
      );
      return sofar.replace(pattern, (_, rest = '') => to.replace(/(?<=.)\/$/, '') + rest.replaceAll('\\', '/'));
    }, text);
    if (WINDOWS_PATH.test(moved))
      notes.add(`A Windows path, which --map-path can move: ${moved.trim().split('\n')[0]}`);
    return moved;
  }
}
