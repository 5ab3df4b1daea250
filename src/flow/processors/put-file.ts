import * as z from 'zod';
import { flag } from '../../definition/fields.ts';
import { expression, expressionOf } from '../expressions.ts';
import { choice, whole } from '../fields.ts';
import { parseFileTime, parsePermissions } from '../files/file-attributes.ts';
import { FileWriter } from '../files/file-writer.ts';
import { defineProcessor } from '../processor.ts';

const options = z.strictObject({
  directory: expression.meta({ description: 'The folder. The file is named by the "filename" attribute.' }),
  conflict_resolution_strategy: choice(['fail', 'replace', 'ignore'])
    .prefault('fail')
    .meta({ description: 'What to do when the file exists. Replacing is atomic.' }),
  create_missing_directories: flag.prefault(true).meta({ description: 'If false, a missing folder is a failure.' }),
  maximum_file_count: whole.optional().meta({ description: 'Fails when the folder has this many other entries.' }),
  last_modified_time: expressionOf(parseFileTime).optional().meta({ description: 'As 2025-06-01T09:30:00+0200.' }),
  permissions: expressionOf(parsePermissions).optional().meta({ description: 'As rw-r----- or 640.' }),
  owner: expression.optional().meta({ description: "A user's name or number." }),
  group: expression.optional().meta({ description: "A group's name or number." }),
});

export type PutFileOptions = z.output<typeof options>;

export const putFile = defineProcessor({
  kind: 'put_file',
  nifi: ['PutFile'],
  summary: 'Writes each item as a file, which appears whole and exactly once, even after a crash.',
  options,
  example: { directory: 'outbox', conflict_resolution_strategy: 'replace' },
  relationships: ['success', 'failure'],
  effects: true,
  batchSize: 5000,
  isSerial: true,
  create: (given, context) => new FileWriter(given, context),
});
