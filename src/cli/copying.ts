import { BadCall, Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ConnectionSettings } from '../connectors/connector.ts';
import { isTableFile } from '../connectors/files/formats.ts';
import { withoutOptions } from '../connectors/url-options.ts';
import { REPLICATE_RULES } from '../language/replicate/select.ts';
import { lexStatements } from '../language/sql/split.ts';
import { spelling } from '../language/sql/token.ts';
import { LOOKBACK_FIX, lacksCursor, modeFault, parseLookback } from '../replicate/mode-options.ts';
import { DELETES, MODES, sourceNamed, type TablePlan } from '../replicate/plan.ts';
import { replicate } from '../replicate/replicate.ts';
import { compileStatements, selectPlan } from '../replicate/statements.ts';
import { endpoint } from './endpoint.ts';
import { withStandaloneWork } from './standalone.ts';

export interface CopyOptions {
  table?: string[];
  query?: string;
  key?: string;
  mode?: string;
  cursor?: string;
  lookback?: string;
  deletes?: string;
  history?: boolean;
  reload?: boolean;
  watch?: boolean;
  parallel?: number;
  alterSchema?: boolean;
  format?: string;
  env?: string;
}

type Chosen = Omit<TablePlan, 'mode'> & Partial<TablePlan>;

function splitTable(argument: string): [name: string, destination?: string] {
  const [, name, destination] = /^([^=]+)(?:=(.+))?$/s.exec(argument) ?? [];
  if (name === undefined) throw new BadCall(`--table "${argument}" lacks a name.`, 'Write NAME or NAME=DESTINATION.');
  return [name, destination];
}

function onlyDestination(tables: string[], why: string): string | undefined {
  if (tables.length > 1) throw new BadCall(`${why}, so --table names the destination.`, 'Give it once.');
  return tables[0] === undefined ? undefined : splitTable(tables[0]).findLast((part) => part !== undefined);
}

function queryPlans(query: string, tables: string[]): Chosen[] {
  const [first, second] = lexStatements(query, REPLICATE_RULES);
  if (first && !/^(REPLICATE|CHECKCACHE)$/.test(spelling(first.tokens[0]))) {
    if (second)
      throw new BadCall('--query holds more than one statement.', 'Give one SELECT, or REPLICATE statements.');
    const plan = selectPlan(query.slice(first.start, first.end));
    return [{ ...plan, destination: onlyDestination(tables, '--query gives one result') ?? plan.destination }];
  }
  if (tables.length > 0) throw new BadCall('A REPLICATE statement names its own tables.', 'Leave out --table.');
  try {
    return compileStatements(query);
  } catch (error) {
    throw error instanceof Failure ? new BadCall(error.problem, error.fix) : error;
  }
}

function chosenTables(isOneFile: boolean, { table: tables = [], query }: CopyOptions): Chosen[] {
  if (query !== undefined) return queryPlans(query, tables);
  if (isOneFile || tables.length === 0) {
    return [{ source: { kind: 'everything' }, destination: onlyDestination(tables, 'The source is one file') }];
  }
  return tables.map(splitTable).map(([name, destination]) => ({ source: sourceNamed(name), destination }));
}

function choice<Choice extends string>(what: string, given: string | undefined, choices: readonly Choice[]) {
  const found = choices.find((known) => known === given);
  if (found || given === undefined) return found;
  throw new BadCall(`There is no ${what} "${given}".`, suggest(given, [...choices]));
}

/** What the command's options set for every table, over what a statement says. */
function overrides(options: CopyOptions): Partial<TablePlan> {
  const lookback = options.lookback === undefined ? undefined : parseLookback(options.lookback);
  if (options.lookback !== undefined && !lookback)
    throw new BadCall(`"${options.lookback}" is not a look-back.`, LOOKBACK_FIX);
  const all: Partial<TablePlan> = {
    mode: choice('mode', options.mode, MODES),
    deletes: choice('way of deleting', options.deletes, DELETES),
    key: options.key?.split(',').map((name) => name.trim()),
    cursor: options.cursor,
    lookback,
    history: options.history,
    reloads: options.reload,
    altersSchema: options.alterSchema,
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}

function refuseMisfits(tables: TablePlan[], source: ConnectionSettings, { watch }: CopyOptions): void {
  for (const plan of tables) {
    const fault = modeFault(plan);
    if (fault) throw new BadCall(fault.problem, fault.fix);
    if (lacksCursor(plan) && !plan.cursorChoices && !/^http/i.test(source.url))
      throw new BadCall(
        `The mode "${plan.mode}" needs a cursor.`,
        'Name a column that rises with each change, with --cursor.',
      );
  }
  if (watch && !tables.some(({ mode }) => mode === 'cdc'))
    throw new BadCall('--watch follows a change log.', 'Add --mode cdc.');
}

export async function copy(from: string, to: string, options: CopyOptions): Promise<void> {
  const given = overrides(options);
  await withStandaloneWork({ env: options.env, title: 'copy' }, (context) => {
    const [source, destination] = [endpoint(from, context), endpoint(to, context)];
    const chosen = chosenTables(
      /^(file|s3|sftp):/i.test(source.url) && isTableFile(withoutOptions(source.url)),
      options,
    );
    const tables = chosen.map((plan): TablePlan => ({ mode: 'full', ...plan, ...given }));
    refuseMisfits(tables, source, options);
    const written = options.format ? { ...destination.options, format: options.format } : destination.options;
    const plan = { tables, parallel: options.parallel, watches: options.watch };
    return replicate(source, { ...destination, options: written }, plan, context).catch((error: unknown) => {
      // An interruption is how watching ends.
      if (!options.watch || !context.signal.aborted) throw error;
    });
  });
}
