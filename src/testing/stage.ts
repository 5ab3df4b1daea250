// The world of one test: a scratch folder, a clock, an environment, and what stands in for each connection.
// It takes over the process's own, so tests run one after another.

import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import { simulateTime } from '../connectors/local/clocks.ts';
import { confinePaths, dataPath } from '../connectors/local/project-path.ts';
import type { Catalog } from '../definition/catalog.ts';
import { compileProject } from '../definition/compile.ts';
import { Problems, type SourceFile } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { PROJECT_FILE, type Sources } from '../definition/sources.ts';
import { secretsIn } from '../runtime/secrets.ts';
import { projectBinder } from '../runtime/standalone.ts';
import { Workspace } from '../runtime/workspace.ts';
import { Clock } from './clock.ts';
import type { Test } from './read.ts';
import { Mailbox } from './stand-ins/mailbox.ts';

const USUAL_START = Date.UTC(2025, 0, 1);
/** They would take a run to a real history, cluster or server. */
const ELSEWHERE = ['MILLRACE_STORE', 'MILLRACE_TEMPORAL', 'MILLRACE_SERVER'];

/** A project's files are read once for all its tests. */
const catalogs = new WeakMap<Workspace, { catalog: Catalog; secrets: string[] }>();
let emptyDatabase: Buffer | undefined;

function secretsOf({ file, catalog }: Project): string[] {
  return [...new Set([file?.text ?? '', ...catalog.all().map(({ text }) => text)].flatMap(secretsIn))];
}

/** The real project's definitions, with the scratch folder as their root. */
class StagedWorkspace extends Workspace {
  /** Files that take the place of the project's own. While there are any, it has no hooks. */
  rewritten: SourceFile[] = [];
  protected override readonly isThrownAway = true;

  constructor(
    root: string,
    real: Workspace,
    private readonly onDisk: Catalog,
  ) {
    super({ project: root, env: real.environment ?? '' });
  }

  override project(problems: Problems, sources?: Sources): Project {
    const { onDisk } = this;
    const read: Sources['read'] = (path) => this.rewritten.find((file) => file.path === path) ?? onDisk.file(path);
    const list = (): string[] => onDisk.listed().map(({ path }) => path);
    const project = super.project(problems, sources ?? { isWhole: true, list, read });
    return this.rewritten.length > 0 ? { ...project, hooks: undefined } : project;
  }
}

export class Stage {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'millrace-test-')));
  readonly root = join(this.folder, 'project');
  readonly mailbox = new Mailbox(join(this.folder, 'mail'));
  readonly workspace: StagedWorkspace;
  readonly context: WorkContext;
  clock = new Clock(USUAL_START);
  /** The id of the latest workflow run. */
  lastRun = '';
  /** Opens a connection by its name, as the definition that is being run would. */
  connection: (name: string) => ConnectionSettings = () => {
    throw new Error('No run has begun.');
  };
  private readonly before = { env: { ...process.env }, cwd: process.cwd() };
  private readonly opened = new Map<string, ConnectionSettings>();
  private readonly databases = new Map<string, string>();
  private paths = 0;

  constructor(
    private readonly real: Workspace,
    { env = {}, connections }: Test,
    signal: AbortSignal,
  ) {
    let ownEnv: unknown;
    let read = catalogs.get(real);
    try {
      // Only what the test itself names is taken from the real secrets.
      const project = real.project(new Problems());
      read ??= { catalog: project.catalog, secrets: secretsOf(project) };
      catalogs.set(real, read);
      const binder = projectBinder(real, { ...compileProject(project, new Problems()), connections });
      for (const name of Object.keys(connections)) this.opened.set(name, binder.connection(name));
      ownEnv = binder.options(env);
    } catch (error) {
      rmSync(this.folder, { recursive: true });
      throw error;
    }
    const temporary = join(this.folder, 'tmp');
    for (const folder of [this.root, temporary, join(this.folder, 'connections')]) mkdirSync(folder);
    writeFileSync(join(this.root, PROJECT_FILE), '');
    for (const name of ELSEWHERE) delete process.env[name];
    for (const name of read.secrets) process.env[name] = `stand-in-for-${name}`;
    Object.assign(process.env, ownEnv, { TMPDIR: temporary, TEMP: temporary });
    process.chdir(this.root);
    simulateTime(() => this.clock.now);
    confinePaths({ folder: this.folder, root: this.root, project: real.root });
    this.workspace = new StagedWorkspace(this.root, real, read.catalog);
    this.context = { root: this.root, signal, kill: signal, tag: 'test', followsCrash: false, log() {}, progress() {} };
  }

  /** Local files are in the scratch folder already. Any other system becomes an empty DuckDB database. */
  standIn = (settings: ConnectionSettings): ConnectionSettings => {
    const { name, url } = settings;
    const opened = this.opened.get(name);
    if (opened || /^(file|sqlite|duckdb):/i.test(url)) return opened ?? settings;
    const file = this.databases.get(url) ?? `${name.replace(/\W+/g, '_')}_${this.databases.size + 1}.duckdb`;
    const path = join(this.folder, 'connections', file);
    if (emptyDatabase && !this.databases.has(url)) writeFileSync(path, emptyDatabase);
    this.databases.set(url, file);
    return { name, url: `duckdb:${path}`, options: {} };
  };

  /** So that reading a stand-in which was given no tables finds none. It costs DuckDB's start, and is done once. */
  async prepareStandIns(urls: string[]): Promise<void> {
    if (emptyDatabase || urls.every((url) => /^(file|sqlite|duckdb|smtps?|https?):/i.test(url))) return;
    const path = join(this.folder, 'empty.duckdb');
    await (await import('../connectors/duckdb/session.ts')).inFile(path, 'write', this.context, async () => {});
    emptyDatabase = readFileSync(path);
  }

  inProject(path: string): string {
    return resolve(this.real.root, path);
  }

  newPath(): string {
    return join(this.folder, 'given', String(++this.paths));
  }

  /** A path in the scratch folder as a definition would write it. */
  asWritten(path: string): string {
    const outside = relative(dataPath(this.root, sep), path);
    return outside.startsWith('..') || isAbsolute(outside) ? relative(this.root, path) : sep + outside;
  }

  /** Without real secrets, and without the scratch folder's name. */
  shown(text: string): string {
    const masked = this.real.secrets.mask(this.workspace.secrets.mask(text));
    return masked
      .replaceAll(this.root + sep, '')
      .replaceAll(join(this.folder, 'outside'), '')
      .replaceAll(this.folder + sep, '');
  }

  async close(keeps: boolean): Promise<void> {
    await this.workspace.close();
    const { env, cwd } = this.before;
    confinePaths();
    simulateTime();
    process.chdir(cwd);
    for (const name of Object.keys(process.env)) if (!Object.hasOwn(env, name)) delete process.env[name];
    Object.assign(process.env, env);
    if (!keeps) rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
