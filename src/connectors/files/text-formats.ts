import { csvFormat } from '../formats/csv/format.ts';
import type { TextFormat } from '../formats/format.ts';
import { jsonFormat } from '../formats/json/format.ts';
import { jsonLinesFormat } from '../formats/jsonl/format.ts';

export const textFormats: TextFormat[] = [csvFormat, jsonFormat, jsonLinesFormat];
