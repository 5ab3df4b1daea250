// What a mapping sets for all its steps, and a session may set instead. Every run loads this file, and no other here.
import type * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';

export const settingFields = {
  max_errors: text
    .refine((written) => /^(\d+|any)$|[${]/.test(written), 'Write a whole number, or any.')
    .meta({ description: 'How many rows may be rejected without failing the session, or any. Default 0.' }),
  reject_file: text.meta({ description: 'Where rejected rows go. Default rejects/<task>-<run id>.csv.' }),
  memory_limit: text
    .refine((written) => /^\d+(\.\d+)? ?[MGT]i?B$|[${]/i.test(written), 'Write a size such as 500MB or 4GB.')
    .meta({
      description:
        "The memory within which the session works, by spilling rows to disk. Default a quarter of the machine's.",
    }),
  high_precision: flag.meta({ description: "False computes decimals as doubles, as is PowerCenter's default." }),
  lenient_numbers: flag.meta({ description: 'True reads text that is no number as TO_DECIMAL does, with no error.' }),
  date_format: text.meta({ description: 'How expressions turn dates into text and back, when given no format.' }),
};

export type Settings = { [Key in keyof typeof settingFields]?: z.output<(typeof settingFields)[Key]> };
