import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { javaPattern } from '../../language/nifi/index.ts';
import { compiled, expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { Tailer } from '../files/tailer.ts';
import { defineProcessor } from '../processor.ts';

const options = z.strictObject({
  files_to_tail: expression.meta({ description: 'A path, or for several files a pattern of paths within the base.' }),
  tailing_mode: choice(['Single file', 'Multiple files']).prefault('Single file').meta({ description: 'One or many.' }),
  base_directory: expression.optional().meta({ description: 'Where several files are looked for, at any depth.' }),
  rolling_filename_pattern: text.optional().meta({
    description: 'The names of rolled files, with * and ?. ${filename} is the name without its extension.',
  }),
  initial_start_position: choice(['Beginning of File', 'Beginning of Time', 'Current Time'])
    .prefault('Beginning of File')
    .meta({ description: 'Where the first run starts. "Beginning of Time" reads the rolled files first.' }),
  line_start_pattern: compiled((written) => javaPattern(`^(?:${written})`))
    .optional()
    .meta({ description: 'Starts a message, whose lines are kept together.' }),
  state_location: text.optional().meta({ description: 'Accepted, and not needed: the flow keeps its state.' }),
});

export type TailOptions = z.output<typeof options>;

export const tailFile = defineProcessor({
  kind: 'tail_file',
  nifi: ['TailFile'],
  summary: 'Gives the complete lines that have been added to a file, and follows it when it is rolled or cut.',
  options,
  example: { files_to_tail: 'logs/app.log', rolling_filename_pattern: 'app.log.*' },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  pollEvery: 1000,
  check({ tailing_mode, base_directory }, checker) {
    if (tailing_mode === 'Single file' || base_directory) return;
    checker.error(['tailing_mode'], 'There is no folder to look in.', 'Add "base_directory".');
  },
  create: (given, context) => new Tailer(given, context),
});
