import { quoteText } from '../../language/sql/literal.ts';
import type { TableName } from '../database.ts';
import { type Naming, storedName } from '../loading/layout.ts';

const TABLE_NAMING: Naming = { ignoresCase: false, mostBytes: 63 };
/** Of columns. Every table has some of its own. */
export const NAMING: Naming = { ...TABLE_NAMING, refused: /^(?=(tableoid|[xc]min|[xc]max|ctid)$)/ };

export const storedTable = ({ schema, name }: TableName): TableName => ({
  schema,
  name: storedName(name, TABLE_NAMING),
});

/** The key of the advisory lock by which loads of one table, or makers of one schema, take turns. */
export const turnOf = (name: string): string => `hashtextextended(${quoteText(`millrace ${name}`)}, 0)`;
