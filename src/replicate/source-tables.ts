// Finds the tables that a user's names and patterns stand for.
import picomatch from 'picomatch';
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import {
  type Database,
  displayName,
  type Rows,
  type Since,
  sourceLabel,
  type TableEntry,
} from '../connectors/database.ts';
import { narrowed } from './select/pushdown.ts';
import type { TableFinder } from './select/workspace.ts';

/** Where a destination keeps its checkpoints. No pattern matches it. */
export const STATE_TABLE = '_millrace_state';

function spellings(entry: TableEntry): string[] {
  return [sourceLabel(entry), displayName(entry), entry.alias ?? sourceLabel(entry)];
}

export class SourceTables {
  private constructor(
    readonly database: Database,
    private readonly connection: string,
    private readonly entries: TableEntry[],
  ) {}

  static async of(database: Database, connection: string): Promise<SourceTables> {
    return new SourceTables(database, connection, await database.listTables());
  }

  /** The same tables, read through another connection to the same source. */
  on(database: Database): SourceTables {
    return new SourceTables(database, this.connection, this.entries);
  }

  /** Letter case counts only where two tables differ in nothing else, so that a name finds the same on every source. */
  find(name: string): TableEntry | undefined {
    const exact = this.entries.filter((entry) => spellings(entry).includes(name));
    const isAlike = (spelling: string) => spelling.toLowerCase() === name.toLowerCase();
    const found = exact.length > 0 ? exact : this.entries.filter((entry) => spellings(entry).some(isAlike));
    if (found.length <= 1) return found[0];
    const choices = found.map((entry) => `"${entry.alias ?? displayName(entry)}"`).join(' or ');
    throw new Failure(`In "${this.connection}", the table "${name}" could be ${choices}.`, 'Write one of these.');
  }

  get(name: string): TableEntry {
    const entry = this.find(name);
    if (entry) return entry;
    const elsewhere = this.entries.find((candidate) => candidate.name === name);
    const fix = suggest(elsewhere ? displayName(elsewhere) : name, this.entries.map(sourceLabel));
    throw new Failure(`There is no table "${name}" in "${this.connection}".`, fix);
  }

  /** Without a pattern, every table of every schema. A pattern with no dot looks in the default schema. */
  matching(pattern?: string): TableEntry[] {
    const matches = picomatch(pattern ?? '*', { dot: true, bash: true, nocase: true, nonegate: true });
    const namesOf = (entry: TableEntry) =>
      pattern?.includes('.') ? spellings(entry) : entry.inDefaultSchema ? [entry.name] : [];
    const found = this.entries.filter(
      (entry) =>
        !entry.derived &&
        !entry.name.toLowerCase().endsWith(STATE_TABLE) &&
        (pattern ? namesOf(entry).some((name) => matches(name)) : !entry.elsewhere),
    );
    if (found.length > 0) return found;
    const problem = pattern
      ? `No table in "${this.connection}" matches "${pattern}".`
      : `"${this.connection}" has no tables.`;
    throw new Failure(problem, pattern ? suggest(pattern, this.entries.map(sourceLabel)) : 'Check its URL.');
  }

  readonly finder: TableFinder = async (name, required, pushdown) => {
    const rows = await this.rowsNamed(name, required);
    return rows && narrowed(rows, pushdown?.conditions(rows) ?? []);
  };

  async rowsNamed(name: string, required: boolean, since?: Since): Promise<Rows | undefined> {
    const entry = required ? this.get(name) : this.find(name);
    return entry && this.rowsOf(entry, { since });
  }

  /** `mayBeBlank` allows an answer such as `[]`, which has no rows and so names no columns. */
  async rowsOf(entry: TableEntry, { since, mayBeBlank }: { since?: Since; mayBeBlank?: boolean } = {}): Promise<Rows> {
    const rows = await this.database.rowsOf(entry, since);
    if (rows.columns.length > 0 || (mayBeBlank && rows.estimatedCount === 0)) return rows;
    throw new Failure(
      `The table "${rows.label}" in "${this.connection}" has no columns.`,
      'If it is an empty file, give it a header or a row.',
    );
  }
}
