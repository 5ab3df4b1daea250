import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { BadCall } from '../common/failure.ts';
import type { Problems } from '../definition/problems.ts';
import { type Project, readProject } from '../definition/project.ts';
import { findRoot, type Sources, sourcesOnDisk } from '../definition/sources.ts';
import type { PostgresStore } from '../store/postgres/postgres-store.ts';
import { SharedShelf } from '../store/shelves.ts';
import { openSqliteStore, STORE_FILE } from '../store/sqlite-store.ts';
import type { Store } from '../store/store.ts';
import { Vault } from '../store/vault.ts';
import type { Ports } from '../workflow/run.ts';
import { components, loadPlugins } from './components.ts';
import type { Rehearsal } from './rehearsal.ts';
import { ownText, Secrets } from './secrets.ts';
import type { Cluster } from './temporal/cluster.ts';

export interface WorkspaceOptions {
  /** A folder in the project. Default: the current one. */
  project?: string;
  env?: string;
  watch?: boolean;
}

function looksLikePath(target: string): boolean {
  return /\.ya?ml$|[\\/]|^\.\.?$/i.test(target);
}

/** A project's folder under one environment: its definitions, secrets and history. */
export class Workspace {
  readonly root: string;
  /** The target's path from the root, if it is a file. */
  readonly targetFile: string | undefined;
  readonly targetIsFolder: boolean;
  readonly environment: string | undefined;
  /** Whether tasks that follow a change log go on until they are stopped. */
  readonly watches: boolean;
  readonly secrets: Secrets;
  readonly ports: Ports;
  /** The URL of the PostgreSQL database that holds the history, if it is shared. */
  readonly storeUrl: string | undefined = process.env.MILLRACE_STORE || undefined;
  private readonly shelf = this.storeUrl ? new SharedShelf(() => this.store()) : undefined;
  readonly temporalAddress: string | undefined = process.env.MILLRACE_TEMPORAL || undefined;
  private joined: Promise<Cluster> | undefined;
  private shared: Promise<PostgresStore> | undefined;
  rehearsal: Rehearsal | undefined;
  protected readonly isThrownAway: boolean = false;
  private opened: Promise<Store> | undefined;

  /** A `target` that is a path decides the project. */
  constructor({ project = '.', env = process.env.MILLRACE_ENV, watch = false }: WorkspaceOptions, target?: string) {
    const isPath = target !== undefined && looksLikePath(target);
    const start = resolve(project, isPath ? target : '.');
    const found = statSync(start, { throwIfNoEntry: false });
    if (!found) throw new BadCall(`${isPath ? target : project} does not exist.`, 'Check the path.');
    this.root = findRoot(found.isDirectory() ? start : dirname(start));
    this.targetFile = found.isDirectory() ? undefined : relative(this.root, start).replaceAll(sep, '/');
    this.targetIsFolder = isPath && found.isDirectory();
    this.watches = watch;
    this.environment = env || undefined;
    if (this.environment !== undefined && !/^\w[\w-]*$/.test(this.environment)) {
      throw new BadCall(`"${env}" cannot name an environment.`, 'Use letters, digits, "_" and "-".');
    }
    this.secrets = new Secrets(this.root, new Vault(this.stateFolder, this.shelf));
    const { reveal, conceal } = this.secrets;
    this.ports = { reveal, conceal, environment: (name) => ownText(process.env, name), random: Math.random };
  }

  project(problems: Problems, sources?: Sources): Project {
    const project = readProject(sources ?? sourcesOnDisk(this.root), this.environment, components, problems);
    // Whole sources that are not the disk's are a draft, which must not run code.
    if (!sources?.isWhole) loadPlugins(project, this.root, problems);
    this.secrets.watch(project.file?.text ?? '');
    return project;
  }

  /** Each environment has its own history. */
  get stateFolder(): string {
    return join(this.root, '.millrace', this.environment === undefined ? 'default' : `env-${this.environment}`);
  }

  store(): Promise<Store> {
    this.opened ??= this.sharedStore() ?? openSqliteStore(this.stateFolder, this.isThrownAway);
    return this.opened;
  }

  /** The same store, if it is shared, with the database under it. */
  sharedStore(): Promise<PostgresStore> | undefined {
    if (this.storeUrl) this.shared ??= this.openShared(this.storeUrl);
    return this.shared;
  }

  /** Reads a shared store's secrets again, and says whether they have changed. */
  async refreshSecrets(): Promise<boolean> {
    const hasChanged = (await this.shelf?.refresh()) ?? false;
    if (hasChanged) this.secrets.forget();
    return hasChanged;
  }

  /** The cluster that runs its workflows, if there is one. */
  cluster(): Promise<Cluster> | undefined {
    const address = this.temporalAddress;
    if (address === undefined) return undefined;
    const store = this.sharedStore();
    if (!store) {
      throw new BadCall(
        'MILLRACE_TEMPORAL is set, and MILLRACE_STORE is not.',
        'Set it to the URL of the PostgreSQL database that the cluster shares.',
      );
    }
    const joining = async (): Promise<Cluster> => {
      const [{ Cluster }, opened] = await Promise.all([import('./temporal/cluster.ts'), store]);
      return Cluster.connect(address, opened, this.environment);
    };
    this.joined ??= joining().catch((error: unknown) => {
      this.joined = undefined;
      throw error;
    });
    return this.joined;
  }

  /** For one run on a worker. It reads secrets anew, and borrows the store and the cluster, so it is not closed. */
  forRun(project: string, watch: boolean): Workspace {
    const { shared, joined, environment: env } = this;
    return Object.assign(new Workspace({ project, env, watch }), { shared, joined });
  }

  /** Looking at a project does not create its history. */
  async existingStore(): Promise<Store | undefined> {
    return this.opened || this.storeUrl || existsSync(join(this.stateFolder, STORE_FILE)) ? this.store() : undefined;
  }

  async close(): Promise<void> {
    await (await this.joined?.catch(() => undefined))?.close();
    await (await (this.opened ?? this.shared)?.catch(() => undefined))?.close();
  }

  private async openShared(url: string): Promise<PostgresStore> {
    const { openPostgresStore } = await import('../store/postgres/postgres-store.ts');
    return openPostgresStore(url, this.environment);
  }
}
