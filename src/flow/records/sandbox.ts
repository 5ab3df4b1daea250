// A DuckDB in which a user's SELECT can reach one item's records and nothing else.
import { availableParallelism } from 'node:os';
import { sep } from 'node:path';
import { Failure } from '../../common/failure.ts';
import type { WorkContext } from '../../connectors/connector.ts';
import { createInstance } from '../../connectors/duckdb/instances.ts';
import { DuckdbSession } from '../../connectors/duckdb/session.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { nodesOf, type SyntaxNode, tablesRead } from '../../replicate/select/syntax.ts';
import { RPATH, recordPathFunction } from './rpath.ts';

export interface Sandbox {
  session: DuckdbSession;
  close(): void;
}

/** For an item that is read in place. DuckDB would hold gigabytes of output that waits for its turn. */
const MEGABYTES_FOR_A_CORE = 256;

const HARMLESS_TABLE_FUNCTIONS = /^(unnest|range|generate_series|json_each|json_tree)$/i;

/** It can use these files, and those in the folder. */
export async function openSandbox(context: WorkContext, files: string[], folder?: string): Promise<Sandbox> {
  const lease = await createInstance(':memory:', true, true);
  const session = new DuckdbSession(await lease.instance.connect(), context);
  const close = () => {
    session.connection.closeSync();
    lease.release();
  };
  try {
    session.connection.registerScalarFunction(recordPathFunction());
    await session.run(`
      SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET ieee_floating_point_ops = false; ${RPATH};
      SET allowed_directories = [${folder === undefined ? '' : quoteText(folder + sep)}];
      SET allowed_paths = [${files.map(quoteText)}];
      ${files.length > 0 ? `SET memory_limit = '${availableParallelism() * MEGABYTES_FOR_A_CORE}MB';` : ''}
      SET enable_external_access = false; SET lock_configuration = true`);
    return { session, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** The settings would refuse these too. This says why in the user's terms. */
export function refuseOtherSources(tree: SyntaxNode): void {
  const table = tablesRead(tree).find(({ name, mayBeLocal }) => !mayBeLocal && name.toLowerCase() !== 'flowfile');
  const call = nodesOf(tree)
    .map((node) =>
      node.type === 'TABLE_FUNCTION' ? (node as { function?: SyntaxNode }).function?.function_name : undefined,
    )
    .find((name) => name !== undefined && !HARMLESS_TABLE_FUNCTIONS.test(name));
  const other = table?.name ?? call;
  if (other !== undefined) throw new Failure(`A query cannot read "${other}".`, 'Its only table is FLOWFILE.');
}
