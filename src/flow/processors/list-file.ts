import type { Stats } from 'node:fs';
import * as z from 'zod';
import { flag, text } from '../../definition/fields.ts';
import { choice } from '../fields.ts';
import { withFileFacts } from '../files/file-attributes.ts';
import { Listing } from '../files/listing.ts';
import { listingFields } from '../files/listing-options.ts';
import { defineProcessor } from '../processor.ts';
import { writerRole } from '../records/records.ts';

const BATCH_SIZE = 1000;
const UNUSED = { description: 'Accepted, and not needed: each file is tracked by itself.' };

/** With no inode, as a file that is restored or mounted again is still the same. */
const printOf = ({ size, mtimeMs }: Stats): string => `${size} ${mtimeMs}`;

export const listFile = defineProcessor({
  kind: 'list_file',
  nifi: ['ListFile'],
  summary: 'Gives an empty item for each complete file that is new or has changed, whatever its time.',
  options: z.strictObject({
    ...listingFields,
    include_file_attributes: flag.prefault(true).meta({ description: "Adds the file's size, times and owner." }),
    listing_strategy: choice(['timestamps', 'entities', 'none'], {
      'Tracking Timestamps': 'timestamps',
      'Tracking Entities': 'entities',
      'No Tracking': 'none',
    })
      .prefault('timestamps')
      .meta({ description: '"none" lists every file each time. The others list each version once.' }),
    record_writer: text
      .optional()
      .meta({ description: 'Gives one item for a whole listing, with a record for each file.' }),
    input_directory_location: text.optional().meta(UNUSED),
    target_system_timestamp_precision: text.optional().meta(UNUSED),
  }),
  example: { input_directory: 'inbox' },
  services: { record_writer: writerRole },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  async create(options, context) {
    const writer = options.record_writer && (await context.service(writerRole, options.record_writer));
    const tracks = options.listing_strategy !== 'none';
    const listing = new Listing(options, context, {
      filtersTop: true,
      wakesOnChanges: tracks,
      isWanted: (path, stats, { state }) => !tracks || state.get(path) !== printOf(stats),
      listed(paths, { state }) {
        for (const path of state.entries().keys()) if (!paths.has(path)) state.delete(path);
      },
    });
    return {
      async poll(step) {
        const files = listing.next(writer ? Infinity : Math.min(BATCH_SIZE, context.room()), step, Infinity);
        if (writer && files.length > 0)
          await (await import('../files/listing-records.ts')).sendListing(files, writer, step);
        for (const { name, within, folder, path, stats } of files) {
          if (tracks) step.state.set(path, printOf(stats));
          if (writer) continue;
          const names = { filename: name, path: `${within || '.'}/`, 'absolute.path': folder };
          const facts = options.include_file_attributes && withFileFacts({ 'file.size': String(stats.size) }, stats);
          step.send(step.create(undefined, { ...names, ...facts }), 'success');
        }
        listing.askAgain(step);
      },
      close: () => listing.close(),
    };
  },
});
