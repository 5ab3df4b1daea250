import { withDatabase } from '../../src/connectors/connect.ts';
import { decodeRows } from '../../src/connectors/formats/wire.ts';
import { contextFor } from '../support/stores.ts';

export function opened(store, work, overrides = {}) {
  const context = contextFor({ store }, overrides);
  return withDatabase(context.connection('store'), 'write', context, work);
}

export async function entryOf(database, name) {
  return (await database.listTables()).find((table) => table.inDefaultSchema && table.name === name);
}

export async function textsOf(rows) {
  const found = [];
  for await (const batch of rows.read()) found.push(...decodeRows(batch));
  return found;
}

export const databaseName = ({ url }) => new URL(url).pathname.slice(1);

/** Each of MySQL's types, with SQL for its awkward values. */
const VALUES = {
  'tinyint(1)': [0, 2, -5, -128],
  'tinyint unsigned': [255],
  'smallint unsigned': [65535],
  mediumint: [-8388608, 8388607],
  'int(10) unsigned zerofill': [4294967295, 7],
  bigint: ['9007199254740993', '-9223372036854775808'],
  'bigint unsigned': ['18446744073709551615'],
  'decimal(12,6)': ['0.012330', '-999999.999999', 0],
  'decimal(65,30)': [`${'9'.repeat(35)}.${'1234567890'.repeat(3)}`, `-0.${'0'.repeat(29)}1`],
  'decimal(9,0)': [-999999999, 5],
  'decimal(9,9)': ['0.5'],
  float: ['0.1', '16777215', '1.2345678e-20'],
  double: ['0.30000000000000004e0', '-1234.5'],
  'double(7,2)': ['1.1', '-19.99'],
  'bit(16)': ["b'101'", 65535],
  'bit(64)': ['18446744073709551615'],
  'bit(1)': [1, 0],
  year: [2155, 0, 1901],
  date: ["'0009-12-04'", "'9999-12-31'", "'2024-02-29'"],
  datetime: ["'0009-12-04 00:00:00'", "'2016-04-14 20:00:00'"],
  'datetime(1)': ["'2020-01-31 23:59:59.9'"],
  'datetime(6)': ["'2017-01-01 00:00:00.000010'"],
  'timestamp(3) NULL': ["'2038-01-19 03:14:07.999'", "'1970-01-01 00:00:01'"],
  time: ["'23:59:59'", "'00:00:00'"],
  'time(4)': ["'12:00:00.0001'"],
  'char(3)': ["'a'", "''"],
  'char(200)': ["'🦊'"],
  'varchar(300)': ['\'a,"b"\n\\N\t\'', "'NULL'", "''", "' '"],
  'varchar(9) CHARACTER SET latin1': ["'é€'", "X'81'"],
  'binary(4)': ["X'0100'"],
  'varbinary(9)': ["X'00ff5c0a22'", "''"],
  mediumblob: ["X'00'"],
  longtext: ["REPEAT('é', 20000)"],
  "enum('a''b', 'c\\d', '1', '')": ["'a''b'", "'c\\d'", "'1'", "''"],
  "set('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i')": ["'a,i'", "''"],
  point: ['POINT(1, 2)'],
};

export const EVERY_TYPE = `CREATE TABLE t (id int PRIMARY KEY, ${Object.keys(VALUES).map((type, at) => `c${at} ${type}`)})`;

export const EVERY_VALUE = `INSERT INTO t VALUES ${[0, 1, 2, 3, 4].map(
  (row) => `(${row}, ${Object.values(VALUES).map((values) => values[row] ?? 'NULL')})`,
)}`;

/** Compares by the server's own equality, and bytes too. */
export const differing = (first, second) =>
  `SELECT a.id FROM ${first} a LEFT JOIN ${second} b ON b.id = a.id AND ${Object.keys(VALUES)
    .map((_, at) => `a.c${at} <=> b.c${at} AND CAST(a.c${at} AS BINARY) <=> CAST(b.c${at} AS BINARY)`)
    .join(' AND ')} WHERE b.id IS NULL`;
