import * as z from 'zod';
import { Failure } from '../../../common/failure.ts';
import { flag, text } from '../../../definition/fields.ts';
import type { TextFormat } from '../format.ts';
import { surveyJsonLines } from '../jsonl/read.ts';
import { textOptions } from '../options.ts';
import { TextFile } from '../text-file.ts';
import { findRecords, jsonRecords, parseJsonPath, spellJsonPath } from './records.ts';
import { encodeJson } from './write.ts';

export const jsonOptions = z.object({
  ...textOptions,
  records: text.transform(parseJsonPath).optional().meta({
    description: 'Where the rows are in a JSON document, such as data.items. By default its one list of objects.',
  }),
});

export const jsonFormat: TextFormat<z.output<typeof jsonOptions> & { exact?: boolean }> = {
  name: 'JSON',
  extensions: ['.json'],
  options: jsonOptions.extend({ exact: flag.optional() }),
  async inspect(path, options, signal) {
    const file = await TextFile.open(path, options.encoding, signal);
    const records = options.records ?? (await findRecords(file));
    const inspected = await surveyJsonLines(await jsonRecords(file, records), options);
    if (inspected.columns.length === 0 && inspected.rows > 0) {
      throw new Failure(
        `${file.name} is empty: no record has a key to make a column of.`,
        'Check the export that made it.',
      );
    }
    const isFound = !options.records && records.length > 0;
    if (isFound && options.exact) {
      const fix = `Set "records: ${spellJsonPath(records)}" to keep that list alone, or write to another file.`;
      throw new Failure(`${file.name} wraps its rows in an object, so it cannot be taken as it stands.`, fix);
    }
    return { ...inspected, notes: isFound ? [`${file.name}: the rows are those at "${spellJsonPath(records)}".`] : [] };
  },
  encode: encodeJson,
};
