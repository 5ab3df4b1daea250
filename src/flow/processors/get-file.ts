import { accessSync, constants } from 'node:fs';
import * as z from 'zod';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { flag } from '../../definition/fields.ts';
import { period, whole } from '../fields.ts';
import { withFileFacts } from '../files/file-attributes.ts';
import { type ListedFile, Listing } from '../files/listing.ts';
import { listingFields } from '../files/listing-options.ts';
import { copyIn, deleteSource, isStillThere, type Source, versionOf } from '../files/sources.ts';
import { syncFolders } from '../files/sync.ts';
import { defineProcessor, type Step } from '../processor.ts';
import { isDiskFull } from '../store/database.ts';

const DELETED_AT_ONCE = 8;
const SHORTEST_INTERVAL = 1000;

function attributesOf({ name, within, folder, stats }: ListedFile): Record<string, string> {
  return withFileFacts({ filename: name, path: `${within}/`, 'absolute.path': folder }, stats);
}

/** Several at a time, as each may wait for the disk, but each straight after its check. */
async function deleteSources(sources: Source[]): Promise<void> {
  const left = sources.values();
  const deleteNext = async (): Promise<void> => {
    for (const source of left) {
      await deleteSource(source).catch((error: unknown) => {
        const problem = `${source[0]} was taken, but cannot be deleted: ${messageOf(error)}.`;
        if (codeOf(error) !== 'ENOENT') throw new Failure(problem, 'Delete it, or let Millrace do so.');
      });
    }
  };
  await Promise.all(Array.from({ length: DELETED_AT_ONCE }, deleteNext));
  syncFolders(sources.map(([path]) => path));
}

export const getFile = defineProcessor({
  kind: 'get_file',
  nifi: ['GetFile'],
  summary: 'Takes each complete file from a folder. The file is deleted only once the flow has it on disk.',
  options: z.strictObject({
    ...listingFields,
    keep_source_file: flag.prefault(false).meta({ description: 'Leaves the files, and takes them at every listing.' }),
    batch_size: whole.prefault(5000).meta({ description: 'The most files in one step.' }),
    polling_interval: period.prefault('30s').meta({ description: 'How often it lists a folder that seems unchanged.' }),
  }),
  example: { input_directory: 'inbox', file_filter: '.*\\.csv' },
  input: 'none',
  relationships: ['success'],
  isSerial: true,
  pollEvery: Infinity,
  create(options, context) {
    const keeps = options.keep_source_file;
    const listing = new Listing(options, context, { filtersTop: false, wakesOnChanges: !keeps });
    const user = process.getuid?.();
    /** The devices from which a file could not be renamed into the store. */
    const elsewhere = new Set<number>();
    const isMovable = ({ isLink, stats: { nlink, uid, mode, dev } }: ListedFile): boolean =>
      !keeps && !isLink && nlink === 1 && uid === user && (mode & 0o400) !== 0 && !elsewhere.has(dev);

    async function copy(files: ListedFile[], step: Step): Promise<void> {
      const sources: Source[] = [];
      const deletable = new Set<string>();
      for (const file of files) {
        const { path, stats, folder } = file;
        try {
          if (!keeps && !deletable.has(folder)) accessSync(folder, constants.W_OK);
          deletable.add(folder);
          const copied = copyIn(path, stats, step);
          const content = copied instanceof Promise ? await copied : copied;
          const source: Source = [path, versionOf(stats)];
          if (content.size !== stats.size || !isStillThere(source)) listing.postpone(file);
          else {
            const item = step.create(undefined, attributesOf(file), content);
            step.record('RECEIVE', item, path);
            step.send(item, 'success');
            sources.push(source);
          }
        } catch (error) {
          if (isDiskFull(error)) throw error;
          if (codeOf(error) !== 'ENOENT') listing.complain(`${path} cannot be taken: ${messageOf(error)}`);
        }
      }
      if (!keeps && sources.length > 0) step.afterCommit(sources);
    }

    async function take(files: ListedFile[], step: Step): Promise<void> {
      const others = files.filter((file) => !isMovable(file));
      const movable = files.filter(isMovable).map((file) => ({
        file,
        path: file.path,
        size: file.stats.size,
        attributes: attributesOf(file),
      }));
      const left = movable.length > 0 ? step.adopt(movable, 'success') : [];
      for (const { file } of left) {
        if (left.length === movable.length && isStillThere([file.path, versionOf(file.stats)]))
          elsewhere.add(file.stats.dev);
        others.push(file);
      }
      await copy(others, step);
    }

    return {
      async poll(step) {
        const files = listing.next(Math.min(options.batch_size || 5000, context.room()), step);
        await take(files, step).catch((error: unknown) => {
          for (const file of files) listing.postpone(file);
          throw error;
        });
        listing.askAgain(step);
        if (context.isWatching && !context.isScheduled)
          step.again(Math.max(options.polling_interval, SHORTEST_INTERVAL));
      },
      settle: deleteSources,
      close: () => listing.close(),
    };
  },
});
