import * as z from 'zod';
import type { TextFormat } from '../format.ts';
import { textOptions } from '../options.ts';
import { inspectJsonLines, type JsonLinesOptions } from './read.ts';
import { encodeJsonLines } from './write.ts';

export const jsonLinesFormat: TextFormat<JsonLinesOptions> = {
  name: 'JSON Lines',
  extensions: ['.jsonl', '.ndjson'],
  options: z.object(textOptions),
  inspect: inspectJsonLines,
  encode: encodeJsonLines,
};
