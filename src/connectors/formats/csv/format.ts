import type { TextFormat } from '../format.ts';
import { type CsvOptions, csvOptions } from './options.ts';
import { inspectCsv } from './read.ts';
import { encodeCsv } from './write.ts';

export const csvFormat: TextFormat<CsvOptions> = {
  name: 'CSV',
  extensions: ['.csv', '.tsv'],
  options: csvOptions,
  inspect: inspectCsv,
  encode: encodeCsv,
};
