import { createHash } from 'node:crypto';
import { Failure } from '../../common/failure.ts';
import { displayName, type Load, type Transaction } from '../database.ts';
import { draftOf } from '../drafts.ts';
import { applyLoad } from '../loading/apply.ts';
import { storedName } from '../loading/layout.ts';
import { joinedSql } from '../script.ts';
import { Definitions } from './definitions.ts';
import { commitInDoubt, explain, ServerError } from './errors.ts';
import type { ServerSession } from './session.ts';
import { type Surroundings, TableWriter } from './table-writer.ts';

const COMMITS =
  /^((CREATE|DROP)(?!\s+(PRIVATE\s+)?TEMPORARY)|ALTER(?!\s+SESSION)|TRUNCATE|RENAME|GRANT|REVOKE|ANALYZE|OPTIMIZE|REPAIR|CHECK|FLUSH|LOCK(?![\s\S]*\bMODE\b)|COMMENT|PURGE|FLASHBACK|(NO)?AUDIT)\b/i;

export const shortHash = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

export async function commit(session: ServerSession): Promise<void> {
  const [{ product }, wasOpen] = [session.traits, !session.isLost];
  await session.commit().catch((error: unknown) => {
    const isInDoubt = wasOpen && error instanceof ServerError && error.kind === 'lost';
    throw isInDoubt ? commitInDoubt(product, error) : explain(error, `${product} says`);
  });
}

export async function serverTransaction<T>(
  session: ServerSession,
  isReferenced: Surroundings['isReferenced'],
  work: (transaction: Transaction) => Promise<T>,
  only?: Load,
): Promise<T> {
  const { traits } = session;
  const definitions = new Definitions(session);
  const turns = new Map<string, () => Promise<void>>();
  let renaming: string | undefined;
  let committed = false;
  const rethrow = (error: unknown): never => {
    throw explain(error, `${traits.product} says`);
  };

  /** A table that is the whole transaction appears only once it is full. A crash leaves a draft, which is replaced. */
  const isDrafted = session.drafting && only && !only.onReject && only.mode !== 'changes';

  async function load(load: Load): Promise<number> {
    const wanted = { schema: load.table.schema, name: storedName(load.table.name, traits.tableNaming) };
    const label = displayName(wanted);
    try {
      await session.prepareFor('transit');
      const name = (await session.storedAs?.(wanted)) ?? wanted;
      // Whoever holds a draft has the turn.
      if (session.takeTurn && !load.draft && !turns.has(label)) turns.set(label, await session.takeTurn(name));
      const draft = isDrafted || load.draft ? draftOf(load.table) : undefined;
      const writer = new TableWriter({ session, definitions, isReferenced }, name, load.rows, draft);
      const written = await (load.draft ? writer.stepDraft(load, load.draft) : applyLoad(writer, load));
      if (draft && writer.drafted) renaming = session.drafting?.rename(draft, name);
      return written;
    } catch (error) {
      throw explain(error, `Cannot load the table "${label}"`);
    }
  }

  const sql = joinedSql(traits.dialect, async (statement, receive) => {
    const commits = traits.definitionsCommit && COMMITS.test(statement);
    if (commits && definitions.isUnderWay) {
      throw new Failure(
        `In ${traits.product} it would commit the unfinished work that shares its transaction.`,
        'Put it first, or give it a task of its own.',
      );
    }
    definitions.isUnderWay ||= !commits;
    await session.prepareFor('statements').catch(rethrow);
    return session.execute(statement, receive).catch(rethrow);
  });

  try {
    await session.begin().catch(rethrow);
    const result = await work({ load, sql, check: async () => session.checkConstraints?.().catch(rethrow) });
    await commit(session);
    if (renaming) await session.run(renaming).catch(rethrow);
    committed = true;
    return result;
  } finally {
    if (!committed) await session.rollBack();
    await definitions.tidy(committed);
    for (const end of turns.values()) await end();
  }
}
