// Alters a table to follow its source. PostgreSQL refuses that under a view, so views are made anew, as they were.
import { quoteName } from '../../language/sql/token.ts';
import type { Widening } from '../loading/widening.ts';
import type { PostgresColumn } from './catalog.ts';
import type { PostgresSession } from './session.ts';
import { postgresType } from './types.ts';

/** The views on a table and on those views, each after all that it reads. `isPlain` ones can be made anew exactly. */
const VIEWS = `
  WITH RECURSIVE readers (oid, depth) AS (
    SELECT $1::regclass::oid, 0
    UNION
    SELECT ev_class, depth + 1 FROM readers JOIN pg_depend ON refobjid = readers.oid AND classid = 'pg_rewrite'::regclass
      JOIN pg_rewrite r ON r.oid = objid AND ev_class <> readers.oid
    WHERE depth < 100 AND (depth > 0 OR refobjsubid IN (
      SELECT attnum FROM pg_attribute WHERE attrelid = $1::regclass AND attname = ANY ($2)))
  )
  SELECT c.oid::regclass::text AS name,
    relkind = 'v' AND NOT relhastriggers AND pg_has_role(relowner, 'USAGE')
      AND (SELECT count(*) FROM pg_rewrite WHERE ev_class = c.oid) = 1
      AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND (attacl IS NOT NULL OR atthasdef))
      AND NOT EXISTS (SELECT FROM pg_default_acl WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace)
                        AND pg_get_userbyid(defaclrole) = current_user) AS "isPlain",
    concat_ws(';',
      format('CREATE VIEW %s %s AS %s', c.oid::regclass, 'WITH (' || array_to_string(reloptions, ',') || ')', pg_get_viewdef(c.oid)),
      format('ALTER VIEW %s OWNER TO %I', c.oid::regclass, pg_get_userbyid(relowner)),
      (SELECT string_agg(format('GRANT %s ON %s TO %s %s', privilege_type, c.oid::regclass,
                CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), ';') FROM aclexplode(relacl)),
      (SELECT string_agg(format('COMMENT ON %s IS %L',
                coalesce('COLUMN ' || c.oid::regclass || '.' || quote_ident(attname), 'VIEW ' || c.oid::regclass), description), ';')
       FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
       WHERE objoid = c.oid AND classoid = 'pg_class'::regclass)) AS creation
  FROM (SELECT oid, max(depth) AS depth FROM readers WHERE depth > 0 GROUP BY oid) r JOIN pg_class c USING (oid)
  ORDER BY depth`;

function retyping({ column, type }: Widening<PostgresColumn>): string | undefined {
  // A domain, an enum or money is the user's own choice of type.
  if (!type || column.opaque || column.typeName !== column.portableType || column.typeName === 'money')
    return undefined;
  const [name, wider] = [quoteName(column.name), postgresType({ name: column.name, type, nullable: true })];
  return `ALTER ${name} TYPE ${wider}${column.type.kind === 'float' ? ` USING ${name}::text::${wider}` : ''}`;
}

/** Gives whether it changed anything. A column that cannot be widened still takes the values that fit. */
export async function widenTable(
  session: PostgresSession,
  table: string,
  widenings: Widening<PostgresColumn>[],
): Promise<boolean> {
  const retyped = widenings.filter(retyping);
  type View = { name: string; isPlain: string; creation: string };
  const found =
    retyped.length > 0 ? await session.select<View>(VIEWS, [table, retyped.map((one) => one.column.name)]) : [];
  const mayRetype = found.every(({ isPlain }) => isPlain === 't');
  const views = mayRetype ? found : [];
  const actions = [
    ...(mayRetype ? retyped.map(retyping) : []),
    ...widenings.flatMap(({ column, allowsNull }) =>
      allowsNull ? `ALTER ${quoteName(column.name)} DROP NOT NULL` : [],
    ),
  ];
  if (actions.length === 0) return false;
  await session.run(
    [
      ...views.toReversed().map(({ name }) => `DROP VIEW ${name}`),
      `ALTER TABLE ${table} ${actions.join(', ')}`,
      ...views.map(({ creation }) => creation),
    ].join(';'),
  );
  session.context.log(`${table} was widened to follow its source: ${actions.join(', ')}.`);
  return true;
}
