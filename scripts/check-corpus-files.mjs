// Checks the file readers against a folder of real files: node scripts/check-corpus-files.mjs <folder>
// The folder's EXPECTED.tsv gives each file's encoding and size. The files of csv-spectrum have their values in JSON.
import { deepStrictEqual, rejects, strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { tsImport } from 'tsx/esm/api';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: node scripts/check-corpus-files.mjs <folder that holds EXPECTED.tsv>');
  process.exit(2);
}
const { withDatabase } = await tsImport('../src/connectors/connect.ts', import.meta.url);
const { decodeRows } = await tsImport('../src/connectors/formats/wire.ts', import.meta.url);
const { signal } = new AbortController();

/** What EXPECTED.tsv's notes say of the values. */
const VALUES = {
  'dates-1904.xlsx': (rows) => deepStrictEqual(rows, [['2009-06-15'], ['2013-04-19']]),
  'dates-1900-leap.xlsx': firstEqualsSecond,
  'datetime-rounding.xlsx': firstEqualsSecond,
  'states-leading-zeros.csv': (rows) => strictEqual(rows[0].includes('01'), true),
  'hotels-semicolon-decimal-comma.csv': (rows) => strictEqual(rows.flat().includes('0.611553068'), true),
  'budget-thousands-footer.csv': (rows) => strictEqual(rows.flat().includes('229932.50'), true),
};

function firstEqualsSecond(rows) {
  for (const [first, second] of rows) strictEqual(first, second);
}

function read(file, options) {
  const settings = { name: file, url: `file:${resolve(folder, file)}`, options };
  return withDatabase(settings, 'read', { root: '.', signal, kill: signal, log() {} }, async (database) => {
    const { columns, read } = await database.rowsOf((await database.listTables())[0]);
    const values = [];
    for await (const batch of read()) values.push(...decodeRows(batch));
    return { columns, values };
  });
}

async function check({ file, encoding, bom, header_row: headerRow, columns: width, rows, blank_rows: blankRows }) {
  const options = {
    ...(bom === 'no' && encoding !== 'utf-8' && { encoding }),
    ...(headerRow === '0' && { header: false }),
  };
  // A file that needs an option must ask for it, and not be misread without it.
  for (const name of Object.keys(options)) await rejects(read(file, {}), new RegExp(`"${name}`));
  const { columns, values } = await read(file, options);
  strictEqual(columns.length, Number(width));
  strictEqual(values.length, rows - blankRows);
  VALUES[basename(file)]?.(values);
  if (file.startsWith('csv-spectrum/')) {
    const twin = file.replace('/csvs/', '/json/').replace(/\.csv$/, '.json');
    const expected = JSON.parse(readFileSync(resolve(folder, twin), 'utf8'));
    for (const table of [{ columns, values }, await read(twin, {})]) {
      const objects = table.values.map((row) =>
        Object.fromEntries(table.columns.map(({ name }, at) => [name, row[at]])),
      );
      deepStrictEqual(objects, expected);
    }
  }
  return columns.map(({ type }) => type.kind).join(' ');
}

const [keys, ...lines] = readFileSync(resolve(folder, 'EXPECTED.tsv'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => line.split('\t'));
for (const line of lines) {
  try {
    console.log(`ok      ${line[0]}: ${await check(Object.fromEntries(keys.map((key, at) => [key, line[at]])))}`);
  } catch (error) {
    console.log(`FAILED  ${line[0]}: ${error.message}`);
    process.exitCode = 1;
  }
}
