// Checks the CSV reader against a folder of real files: node scripts/check-corpus-files.mjs <folder>
// The folder's EXPECTED.tsv gives each file's encoding and size. The files of csv-spectrum have their values in JSON.
import { deepStrictEqual, strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tsImport } from 'tsx/esm/api';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Usage: node scripts/check-corpus-files.mjs <folder that holds EXPECTED.tsv>');
  process.exit(2);
}
const { csvFormat } = await tsImport('../src/connectors/formats/csv/format.ts', import.meta.url);
const { decodeRows } = await tsImport('../src/connectors/formats/wire.ts', import.meta.url);

async function check({ file, encoding, bom, columns, rows, blank_rows: blankRows }) {
  const options = csvFormat.options.parse(bom === 'yes' ? {} : { encoding });
  const inspected = await csvFormat.inspect(join(folder, file), options, new AbortController().signal);
  const values = [];
  for await (const batch of inspected.read()) values.push(...decodeRows(batch));
  strictEqual(inspected.columns.length, Number(columns));
  strictEqual(values.length, rows - blankRows);
  if (file.startsWith('csv-spectrum/')) {
    const twin = join(folder, file.replace('/csvs/', '/json/').replace(/\.csv$/, '.json'));
    const objects = values.map((row) => Object.fromEntries(inspected.columns.map(({ name }, at) => [name, row[at]])));
    deepStrictEqual(objects, JSON.parse(readFileSync(twin, 'utf8')));
  }
  return inspected.columns.map(({ type }) => type.kind).join(' ');
}

const [keys, ...lines] = readFileSync(join(folder, 'EXPECTED.tsv'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => line.split('\t'));
for (const line of lines.filter(([file]) => file.endsWith('.csv'))) {
  try {
    console.log(`ok      ${line[0]}: ${await check(Object.fromEntries(keys.map((key, at) => [key, line[at]])))}`);
  } catch (error) {
    console.log(`FAILED  ${line[0]}: ${error.message}`);
    process.exitCode = 1;
  }
}
