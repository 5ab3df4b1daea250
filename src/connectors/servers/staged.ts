// The statements on a stage that standard SQL can spell.
import { sameKey } from '../loading/sql-text.ts';
import { ORDINAL, type ServerSession } from './session.ts';

export function standardStatements(
  run: (sql: string) => Promise<number>,
  deleteFrom: (table: string, alias: string) => string,
): Pick<ServerSession['staged'], 'delete' | 'deleteSuperseded'> {
  return {
    deleteSuperseded: (stage, key) =>
      run(
        `${deleteFrom(stage, 's')} WHERE EXISTS (SELECT 1 FROM ${stage} l WHERE ${sameKey(key, 's', 'l')} AND l.${ORDINAL} > s.${ORDINAL})`,
      ),
    delete: (table, stage, key, which) =>
      run(
        `${deleteFrom(table, 't')} WHERE ${which === 'others' ? 'NOT ' : ''}EXISTS (SELECT 1 FROM ${stage} s WHERE ${sameKey(key, 's', 't')})`,
      ),
  };
}
