import type { TableName } from '../database.ts';
import { type Naming, storedName } from '../loading/layout.ts';
import { quoteText } from '../loading/sql-text.ts';

export const NAMING: Naming = { ignoresCase: false, mostBytes: 63 };

export const storedTable = ({ schema, name }: TableName): TableName => ({ schema, name: storedName(name, NAMING) });

/** The key of the advisory lock by which loads of one table, or makers of one schema, take turns. */
export const turnOf = (name: string): string => `hashtextextended(${quoteText(`millrace ${name}`)}, 0)`;
