import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, parse, relative } from 'node:path';
import picomatch from 'picomatch';
import { Failure } from '../../common/failure.ts';
import type { Rows } from '../../connectors/database.ts';
import { isFile } from '../../connectors/files/folder.ts';
import { formatOf, isArchive, isTableFile } from '../../connectors/files/formats.ts';
import { unwrapName } from '../../connectors/formats/compression/codecs.ts';
import { readDelimited } from '../../connectors/formats/delimited/delimited.ts';
import { readFixedWidth } from '../../connectors/formats/fixed-width/fixed-width.ts';
import { WireWriter } from '../../connectors/formats/wire.ts';
import { dataPath } from '../../connectors/local/project-path.ts';
import type { Column } from '../../connectors/types.ts';
import { readText } from '../../definition/sources.ts';
import { quoteText } from '../../language/sql/literal.ts';
import { formatOptions, placed } from '../definition/file-fields.ts';
import { byValues, type Locator } from '../origins.ts';
import type { Keeps, Live } from '../pipeline.ts';
import { extended, type Field, type Relation, UNREAD, unknownField, withFields } from '../relation.ts';
import { stack, withoutBlankTypes } from '../stacking.ts';
import { findField, type Step } from '../step.ts';
import { loadLargeCsv } from './large-csv.ts';
import type { SourceOptions } from './options.ts';
import { loadRows } from './tables.ts';

/** Finding a line in a file that is not CSV takes a pass over it. */
const MOST_SEARCHES = 50;

/** Paths from Windows work everywhere. */
export const pathFrom = (folder: string, written: string): string => dataPath(folder, written.replaceAll('\\', '/'));

/** The file's name, with the extension that says how to read or write it. */
export function formatName(path: string, format: string | undefined): string {
  if (format === undefined && (isTableFile(path) || isArchive(path))) return basename(path);
  const { inner } = unwrapName(basename(path));
  return `${parse(inner).name}.${format ?? 'csv'}${basename(path).slice(inner.length)}`;
}

function matching(root: string, written: string): string[] {
  const path = pathFrom(root, written);
  if (isFile(path)) return [path];
  const { isGlob, base, glob } = picomatch.scan(written.replaceAll('\\', '/'));
  const folder = dataPath(root, base);
  const entries =
    isGlob && existsSync(folder) ? readdirSync(folder, { recursive: /\/|\*\*/.test(glob), encoding: 'utf8' }) : [];
  const found = entries.filter((entry) => picomatch.isMatch(entry, glob) && isFile(join(folder, entry)));
  if (found.length > 0) return found.sort().map((entry) => join(folder, entry));
  const problem = isGlob ? `No file matches ${written}.` : `The file ${written} does not exist.`;
  throw new Failure(problem, 'Check the path. A relative one starts at the project root.');
}

/** A name in a list is looked for beside the list, and then from the project's root. */
function pathsOf({ file = [], file_list }: SourceOptions, root: string): string[] {
  if (file_list === undefined) return file.flatMap((written) => matching(root, written));
  const list = pathFrom(root, file_list);
  const names = readText(list, `The file list ${file_list}`)
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  return names.flatMap((name) =>
    isFile(pathFrom(dirname(list), name)) ? pathFrom(dirname(list), name) : matching(root, name),
  );
}

async function readFlat(path: string, options: SourceOptions, keeps: Keeps, step: Step, live: Live): Promise<Relation> {
  const { delimited, fixed_width = {}, columns: declared = [] } = options;
  const { signal } = live.surroundings;
  const columns = placed(declared, !delimited, step);
  const label = basename(path);
  const kept = columns.map(({ name }) => keeps(name));
  async function* read() {
    const writer = new WireWriter();
    for await (const records of delimited
      ? readDelimited(path, columns, delimited, signal)
      : readFixedWidth(path, columns, fixed_width, signal)) {
      for (const [line, values] of records) {
        writer.text(String(line));
        for (const [index, value] of values.entries()) writer.text(kept[index] ? value : null);
        writer.endRow();
      }
      if (writer.rows > 0) yield writer.take();
    }
  }
  const line: Column = { name: '', type: { kind: 'integer', bits: 64 }, nullable: false };
  const texts = columns.map(({ name }): Column => ({ name, type: { kind: 'text' }, nullable: true }));
  const locator = (table: string, [first]: Field[]) =>
    byValues(live.session, table, [first?.id as string], ([number]) => `line ${number} of ${label}`);
  const relation = await loadRows(
    { label, columns: [line, ...texts], key: [], read },
    { keeps, isInferred: true, locator },
    step.pipeline,
  );
  return { ...relation, fields: relation.fields.slice(1) };
}

async function readTable(
  path: string,
  options: SourceOptions,
  keeps: Keeps,
  step: Step,
  live: Live,
  asText: string[] = [],
): Promise<Relation> {
  const name = formatName(path, options.format);
  const isCsv = /\.[ct]sv$/i.test(name);
  const given = formatOptions(step);
  // Whatever the values look like, a column that is declared as text keeps them as they are written.
  const texts = (options.columns ?? []).filter(({ type, format }) => format !== undefined || type?.type === 'string');
  const textNames = [...texts.map(({ name, from }) => from ?? name), ...asText];
  if (textNames.length > 0 && typeof given.types !== 'string') {
    given.types = {
      ...Object.fromEntries(textNames.map((name) => [name, 'text'])),
      ...(given.types as object),
    };
  }
  let inspected: Promise<Rows> | undefined;
  const inspect = () => {
    inspected ??= formatOf(name, given, live.surroundings, live.scratch).rows(path, basename(path));
    return inspected;
  };
  let searches = 0;
  const locator: Locator = async (rows) => {
    const { locate, label } = await inspect();
    return Promise.all(
      rows.map((row) =>
        locate && (/\.[ct]sv\b/i.test(name) || ++searches <= MOST_SEARCHES)
          ? locate(row + 1)
          : `row ${row + 1} of ${label}`,
      ),
    );
  };
  const large = isCsv ? await loadLargeCsv(path, given, keeps, locator, step.pipeline) : undefined;
  return (
    large ??
    loadRows(await inspect(), { keeps, isInferred: !/\.parquet\b/i.test(name), locator: () => locator }, step.pipeline)
  );
}

/** For each file, the columns that looked like numbers or dates there, and are text in another. */
async function mistyped(parts: Relation[], step: Step): Promise<string[][]> {
  const names = parts.map((): string[] => []);
  for (const name of new Set(parts.flatMap(({ fields }) => fields.map((field) => field.name)))) {
    const found = parts.map((part) => findField(part, name) ?? unknownField(name));
    const members = await withoutBlankTypes(found, (index) => parts[index] as Relation, step);
    if (!members.some(({ id, type }) => id !== UNREAD && type.type === 'string')) continue;
    for (const [index, { name: own, type, source }] of members.entries())
      if (!source && type.type !== 'string' && type.type !== 'null') names[index]?.push(own);
  }
  return names;
}

export async function readFiles(options: SourceOptions, keeps: Keeps, step: Step, live: Live): Promise<Relation> {
  const { root } = live.surroundings;
  const read = options.delimited || options.fixed_width ? readFlat : readTable;
  const paths = pathsOf(options, root);
  const firstReadings: Relation[] = [];
  for (const path of paths) {
    live.deliveries?.noteRead(path);
    firstReadings.push(await read(path, options, keeps, step, live));
  }
  const parts: Relation[] = [];
  for (const [index, asText] of (await mistyped(firstReadings, step)).entries()) {
    const path = paths[index] as string;
    const part =
      asText.length > 0
        ? await readTable(path, options, keeps, step, live, asText)
        : (firstReadings[index] as Relation);
    const { file_name_column: name } = options;
    const field: Field = { name: name ?? '', id: step.pipeline.name(), type: { type: 'string' } };
    // A file with no rows shows no types, and must not turn the other files' numbers into text.
    const fields =
      part.rows > 0
        ? part.fields
        : part.fields.map((each): Field => (each.isLoose ? { ...each, type: { type: 'null' } } : each));
    const named = {
      ...extended(part, [`${quoteText(relative(root, path))} AS ${field.id}`]),
      fields: withFields(fields, [field]),
    };
    parts.push(name === undefined ? { ...part, fields } : named);
  }
  const [only, second] = parts;
  if (!only) throw new Failure(`${options.file_list ?? '"file"'} names no files.`, 'Name at least one.');
  return second ? stack(parts, step, keeps) : only;
}
