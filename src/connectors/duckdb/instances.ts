import { DuckDBInstance } from '@duckdb/node-api';
import { textDecoder } from '@duckdb/node-api/lib/vectors/dataAccessors.js';
import { escapeQuotes } from '../../language/sql/literal.ts';
import { confinedTo } from '../local/project-path.ts';
import { Scratch } from '../scratch.ts';

export interface Lease {
  instance: DuckDBInstance;
  release(): void;
  /** Settings hold for a whole instance. So these are made only for its one user, and last until another comes. */
  alone<T>(settings: Settings, work: () => Promise<T>): Promise<T>;
}

export type Settings = Record<string, string>;

export interface Occupancy {
  instance: DuckDBInstance;
  users: number;
  restore?: () => Promise<void>;
}

/** The driver decodes each value as if it were a file, and so would drop a leading U+FEFF. It has no option for this. */
function keepLeadingMarks(): void {
  const exact = new TextDecoder('utf-8', { ignoreBOM: true });
  textDecoder.decode = exact.decode.bind(exact);
}

/** In a pipeline test, SQL must not read or write real files either. */
async function confine(instance: DuckDBInstance): Promise<void> {
  const folder = confinedTo();
  if (folder === undefined) return;
  const connection = await instance.connect();
  await connection.run(`SET allowed_directories = ['${escapeQuotes(folder)}']; SET enable_external_access = false`);
  connection.closeSync();
}

/** Gives what undoes the settings, which may be called more than once. */
function change(instance: DuckDBInstance, settings: Settings): [made: Promise<void>, restore: () => Promise<void>] {
  async function runEach(statement: (name: string) => string): Promise<void> {
    const connection = await instance.connect();
    await connection.run(Object.keys(settings).map(statement).join(';')).finally(() => connection.closeSync());
  }
  const made = runEach((name) => `SET GLOBAL ${name} = '${settings[name]}'`);
  const reset = () => runEach((name) => `RESET GLOBAL ${name}`);
  let restored: Promise<void> | undefined;
  return [made, () => (restored ??= made.then(reset, reset))];
}

export async function alone<T>(entry: Occupancy, settings: Settings, work: () => Promise<T>): Promise<T> {
  if (entry.users > 1 || Object.keys(settings).length === 0) return work();
  const [made, restore] = change(entry.instance, settings);
  entry.restore = restore;
  return made.then(work).finally(restore);
}

/** `:memory:` gives an instance of its own each time. DuckDB lets the files that it may use be set only once. */
export async function createInstance(path: string, writable = true, confinesItself = false): Promise<Lease> {
  keepLeadingMarks();
  const spill = new Scratch();
  try {
    const instance = await DuckDBInstance.create(path, {
      access_mode: writable ? 'READ_WRITE' : 'READ_ONLY',
      autoinstall_known_extensions: 'false',
      temp_directory: spill.newPath(),
    });
    if (!confinesItself) await confine(instance);
    return {
      instance,
      alone: (settings, work) => alone({ instance, users: 1 }, settings, work),
      release() {
        instance.closeSync();
        spill.remove();
      },
    };
  } catch (error) {
    spill.remove();
    throw error;
  }
}
