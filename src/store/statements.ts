import type Database from 'better-sqlite3';

export type Sql = <Row>(text: string) => Database.Statement<unknown[], Row>;

/** Prepares each statement when it is first used. */
export function statementsOf(database: Database.Database): Sql {
  const prepared = new Map<string, Database.Statement>();
  return <Row>(text: string) => {
    const statement = prepared.get(text) ?? database.prepare(text);
    prepared.set(text, statement);
    return statement as Database.Statement<unknown[], Row>;
  };
}
