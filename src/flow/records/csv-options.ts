// The options that the CSV reader and writer share.
import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { charset } from '../charset.ts';
import { choice } from '../fields.ts';

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r' };

/** NiFi's users type a tab as `\t`, and other control characters as `\u0001`. */
function unescaped(written: string): string {
  return written.replace(/\\(?:u([\da-f]{4})|([tnr]))/gi, (all, code?: string, letter = '') =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[letter] ?? all),
  );
}

const character = text
  .transform((written) => (written === 'tab' ? '\t' : unescaped(written)))
  .refine((sign) => /^[^\w\r\n\u0080-\uffff]$/.test(sign), 'Write one ASCII sign, such as ";" or "\\t".');

export const csvDialect = z.strictObject({
  csv_format: choice(['custom', 'rfc-4180', 'excel', 'default', 'tdf'], {
    'Custom Format': 'custom',
    'Microsoft Excel': 'excel',
    'Tab-Delimited': 'tdf',
  })
    .prefault('custom')
    .meta({ description: '`tdf` separates values by tabs. The other presets use commas.' }),
  value_separator: character.optional().meta({
    description: 'By default a writer uses commas, and a reader the comma, semicolon, tab or bar that the item shows.',
  }),
  quote_character: character.prefault('"').meta({ description: 'What encloses a value.' }),
  escape_character: character
    .optional()
    .meta({ description: 'What stands before a quote inside quotes. By default the quote is doubled.' }),
  null_string: text.optional().meta({ description: 'How null is spelt. By default it is an empty, unquoted value.' }),
});

export const csvWriting = csvDialect.extend({
  quote_mode: choice(['MINIMAL', 'ALL', 'NON_NUMERIC', 'NONE'], {
    'Quote Minimal': 'MINIMAL',
    'Quote All Values': 'ALL',
    'Quote Non-Numeric Values': 'NON_NUMERIC',
    'Do Not Quote Values': 'NONE',
  })
    .prefault('MINIMAL')
    .meta({ description: 'Which values are quoted. With NONE, a value that holds a separator fails.' }),
  record_separator: text
    .transform(unescaped)
    .refine(Boolean, 'It cannot be empty.')
    .prefault('\\n')
    .meta({ description: 'What ends each record.' }),
  include_trailing_delimiter: flag.default(false).meta({ description: 'Whether a separator follows the last value.' }),
  character_set: charset,
});

export type CsvWriterOptions = z.output<typeof csvWriting> & { include_header_line: boolean };
export type CsvDialect = z.output<typeof csvDialect>;

export function separatorOf({ csv_format, value_separator }: CsvDialect): string | undefined {
  return csv_format === 'custom' ? value_separator : csv_format === 'tdf' ? '\t' : ',';
}
