// Finds the records of a JSON document, and shows them as JSON Lines.
import { Failure } from '../../../common/failure.ts';
import { suggest } from '../../../common/nearest.ts';
import { TextFile } from '../text-file.ts';
import { type JsonPath, Outline } from './outline.ts';

const MOST_LISTS = 20;

/** Reads `data.items`, `$.data.items[*]` or `$`. */
export function parseJsonPath(written: string): JsonPath {
  return written
    .replace(/^\$(?=$|[.[])|\[\*?\]$/g, '')
    .replace(/\[(\d+)\]/g, '.$1')
    .split(/(?<!\\)\./)
    .filter((key) => key !== '')
    .map((key) => key.replaceAll('\\.', '.'));
}

export function spellJsonPath(path: JsonPath): string {
  return path.map((key) => key.replaceAll('.', '\\.')).join('.') || '$';
}

async function* walk(file: TextFile, outline: Outline): AsyncGenerator<Buffer> {
  try {
    for await (const chunk of file.chunks()) yield outline.take(Buffer.from(chunk));
    outline.end();
  } catch (error) {
    throw await file.explain(error);
  }
}

/** Where the lists are. Undefined when the records are at the top: a list, or one object after another. */
async function listsIn(file: TextFile): Promise<{ filled: string[]; all: string[]; hasScalars: boolean } | undefined> {
  const [filled, all] = [new Set<string>(), new Set<string>()];
  const addTo = (paths: Set<string>) => (path: JsonPath) => paths.size < MOST_LISTS && paths.add(spellJsonPath(path));
  const outline = new Outline(undefined, { list: addTo(all), record: addTo(filled) });
  for await (const _ of walk(file, outline)) if (outline.documents > 1 || all.has('$')) return undefined;
  return { filled: [...filled], all: [...all], hasScalars: outline.hasScalars };
}

/** The path of the first list that has this key, at any depth. Failing that, the name is taken as a path. */
export async function findField(file: TextFile, name: string): Promise<JsonPath> {
  const lists = (await listsIn(file))?.all.map(parseJsonPath);
  return lists?.find((path) => path.at(-1) === name) ?? parseJsonPath(name);
}

/**
 * The one list of objects that a document wraps, or else its top level.
 * @param table Its name, and whether it is known to be a list and not one object.
 */
export async function findRecords(file: TextFile, table: { name: string; isList?: boolean } = file): Promise<JsonPath> {
  const { filled = [], all = [], hasScalars } = (await listsIn(file)) ?? {};
  if (filled.length > 1) {
    throw new Failure(
      `${file.name} holds several lists of objects: ${filled.join(', ')}.`,
      'Say which is the table with "records", or write "records: $" to take the whole as one row.',
    );
  }
  // {"data": []} has no rows, while {"id": 1, "tags": []} is one.
  const usual = all.find((path) => /(^|\.)(data|items|records|results?|rows|values?|entries|content)$/i.test(path));
  const named = all.find((path) => `${table.name}.`.toLowerCase().startsWith(`${path.toLowerCase()}.`));
  return parseJsonPath(filled[0] ?? usual ?? named ?? (table.isList || !hasScalars ? all[0] : undefined) ?? '$');
}

/** Offsets and lines stay those of the original. */
export async function jsonRecords(file: TextFile, stated?: JsonPath): Promise<TextFile> {
  const path = stated ?? (await findRecords(file));
  async function* chunks(): AsyncGenerator<Buffer> {
    const outline = new Outline(path);
    yield* walk(file, outline);
    if (outline.documents === 0) throw new Failure(`${file.name} is empty: it holds no JSON.`, 'Check what made it.');
    if (outline.found || path.length === 0) return;
    const wanted = spellJsonPath(path);
    throw new Failure(`${file.name} has nothing at "${wanted}".`, suggest(wanted, (await listsIn(file))?.all ?? ['$']));
  }
  return TextFile.derived(file.name, chunks, { unit: 'line', lineAt: (offset) => file.lineAt(offset) });
}
