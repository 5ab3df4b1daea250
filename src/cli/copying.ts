import { BadCall, Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { isTableFile } from '../connectors/files/formats.ts';
import { withoutOptions } from '../connectors/url-options.ts';
import { REPLICATE_RULES } from '../language/replicate/select.ts';
import { lexStatements } from '../language/sql/split.ts';
import { spelling } from '../language/sql/token.ts';
import { MODES, sourceNamed, type TablePlan, UNSUPPORTED_MODE_FIX } from '../replicate/plan.ts';
import { replicate } from '../replicate/replicate.ts';
import { compileStatements, selectPlan } from '../replicate/statements.ts';
import { endpoint } from './endpoint.ts';
import { withStandaloneWork } from './standalone.ts';

export interface CopyOptions {
  table?: string[];
  query?: string;
  key?: string;
  mode: string;
  cursor?: string;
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

function refuseOtherModes({ mode, cursor }: CopyOptions): void {
  if (!MODES.some((known) => known === mode)) throw new BadCall(`There is no mode "${mode}".`, suggest(mode, ['full']));
  if (mode !== 'full') throw new BadCall(`The mode "${mode}" is not supported.`, UNSUPPORTED_MODE_FIX);
  if (cursor !== undefined) throw new BadCall('The mode "full" takes no cursor.', 'Leave out --cursor.');
}

export async function copy(from: string, to: string, options: CopyOptions): Promise<void> {
  refuseOtherModes(options);
  const key = options.key?.split(',').map((name) => name.trim());
  await withStandaloneWork({ env: options.env, title: 'copy' }, (context) => {
    const [source, destination] = [endpoint(from, context), endpoint(to, context)];
    const chosen = chosenTables(
      /^(file|s3|sftp):/i.test(source.url) && isTableFile(withoutOptions(source.url)),
      options,
    );
    const tables = chosen.map((plan): TablePlan => ({ mode: 'replace', ...plan, key: key ?? plan.key }));
    const written = options.format ? { ...destination.options, format: options.format } : destination.options;
    return replicate(source, { ...destination, options: written }, { tables }, context);
  });
}
