import * as z from 'zod';
import { duration, flag, text } from '../../definition/fields.ts';
import { plainName } from '../../definition/language-fields.ts';
import { defineControlKind } from '../control-kind.ts';

const options = z.lazy(() =>
  z
    .strictObject({
      file: text
        .optional()
        .meta({ description: 'A path, or a pattern such as in/*.csv. The output "file" names the match.' }),
      delete: flag.optional().meta({ description: 'Deletes the file once it has come.' }),
      settle: duration.optional().meta({ description: 'How long the file must have been unchanged. Default 1s.' }),
      event: plainName.optional().meta({ description: 'The name of an event.' }),
      external: flag.optional().meta({ description: 'The event may also come from "millrace raise".' }),
      past: flag
        .optional()
        .meta({ description: 'Whether an event raised before the wait began counts. Default true.' }),
    })
    .refine(({ file, event }) => (file === undefined) !== (event === undefined), 'Give either "file" or "event".')
    .refine(
      ({ file, event, ...rest }) =>
        Object.keys(rest).every((key) => ['delete', 'settle'].includes(key) === (event === undefined)),
      '"delete" and "settle" go with "file"; "external" and "past" go with "event".',
    ),
);

export const waitKind = defineControlKind({
  kind: 'wait',
  summary: 'Waits for a file to be complete, or for an event.',
  options,
  example: { file: 'data/ready.flag', delete: true },
  givesOutputs: true,
  isRepeatable: true,
  event: ({ event, external }) => (event === undefined ? undefined : { name: event, role: 'awaits', external }),
  begin({ event, external = false, past = true }) {
    return event === undefined ? { type: 'work' } : { type: 'event', name: event, external, past };
  },
});
