import type { TextRow } from './session.ts';

interface Asked {
  run(sql: string): Promise<unknown>;
  select(sql: string): Promise<TextRow[]>;
}

/**
 * Whether a summary of some rows differs once uncommitted changes count. Unlike a list of transactions, this needs no
 * privilege and concerns only those rows.
 */
export async function differsUncommitted(session: Asked, summary: string): Promise<boolean> {
  const summaries = new Set<string>();
  for (const level of ['UNCOMMITTED', 'COMMITTED']) {
    await session.run(`SET TRANSACTION ISOLATION LEVEL READ ${level}`);
    summaries.add(String(await session.select(summary)));
  }
  return summaries.size > 1;
}
