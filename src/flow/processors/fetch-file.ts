import { accessSync, constants, copyFileSync, existsSync, mkdirSync, renameSync, statSync, unlinkSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import * as z from 'zod';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { expression } from '../expressions.ts';
import { choice } from '../fields.ts';
import { pathFrom } from '../files/paths.ts';
import { copyIn, deleteSource, isStillThere, type Source, versionOf } from '../files/sources.ts';
import { syncFile, syncFolders } from '../files/sync.ts';
import type { Item } from '../item.ts';
import { defineProcessor } from '../processor.ts';
import { isDiskFull } from '../store/database.ts';

interface Completion {
  source: Source;
  /** Without it, the source is deleted. */
  moveTo?: string;
  uuid: string;
}

const RELATIONSHIPS: Record<string, string> = {
  ENOENT: 'not.found',
  ENOTDIR: 'not.found',
  EACCES: 'permission.denied',
  EPERM: 'permission.denied',
};

async function move(from: string, to: string): Promise<void> {
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    const partial = join(dirname(to), `.millrace-${basename(to).slice(0, 200)}`);
    copyFileSync(from, partial);
    await syncFile(partial);
    renameSync(partial, to);
    syncFolders([to]);
    unlinkSync(from);
  }
}

export const fetchFile = defineProcessor({
  kind: 'fetch_file',
  nifi: ['FetchFile'],
  summary: "Replaces an item's content with a file's. It can move or delete the file once the flow has it on disk.",
  options: z.strictObject({
    file_to_fetch: expression.prefault('${absolute.path}/${filename}').meta({ description: "The file's path." }),
    completion_strategy: choice(['None', 'Move File', 'Delete File'])
      .prefault('None')
      .meta({ description: 'What becomes of the file.' }),
    move_destination_directory: expression.optional().meta({ description: 'Where it is moved. It is created.' }),
    move_conflict_strategy: choice(['Rename', 'Replace File', 'Keep Existing', 'Fail'])
      .prefault('Rename')
      .meta({ description: 'What to do when that folder has a file of its name.' }),
  }),
  example: { completion_strategy: 'Move File', move_destination_directory: 'done' },
  relationships: ['success', 'not.found', 'permission.denied', 'failure'],
  failures: ['failure', 'not.found', 'permission.denied'],
  check({ completion_strategy, move_destination_directory }, checker) {
    if (completion_strategy !== 'Move File' || move_destination_directory) return;
    checker.error(['completion_strategy'], 'There is nowhere to move the file.', 'Add "move_destination_directory".');
  },
  create({ file_to_fetch, completion_strategy, move_destination_directory, move_conflict_strategy }, context) {
    function destinationOf(item: Item, path: string): string | undefined {
      if (completion_strategy !== 'Move File' || !move_destination_directory) return undefined;
      const folder = pathFrom(move_destination_directory, item, context.root);
      mkdirSync(folder, { recursive: true });
      accessSync(folder, constants.W_OK);
      const target = join(folder, basename(path));
      if (move_conflict_strategy === 'Fail' && existsSync(target)) throw new Failure(`${target} already exists.`);
      return target;
    }

    async function complete({ source, moveTo, uuid }: Completion): Promise<void> {
      if (!isStillThere(source) || moveTo === source[0]) return;
      const conflict = moveTo !== undefined && existsSync(moveTo) ? move_conflict_strategy : 'Replace File';
      if (moveTo === undefined || conflict === 'Keep Existing') return deleteSource(source);
      const { dir, name, ext } = parse(moveTo);
      await move(source[0], conflict === 'Replace File' ? moveTo : join(dir, `${name}-${uuid}${ext}`));
    }

    return {
      async each(item, step) {
        const path = pathFrom(file_to_fetch, item, context.root);
        try {
          const stats = statSync(path);
          if (!stats.isFile()) throw new Failure(`${path} is not a file.`);
          if (completion_strategy !== 'None') accessSync(dirname(path), constants.W_OK);
          const completion: Completion = {
            source: [path, versionOf(stats)],
            moveTo: destinationOf(item, path),
            uuid: item.uuid,
          };
          const content = await copyIn(path, stats, step);
          if (completion_strategy !== 'None') step.afterCommit(completion);
          step.record('FETCH', item, path);
          step.send(item.with(undefined, content), 'success');
        } catch (error) {
          const relationship = RELATIONSHIPS[codeOf(error) ?? ''];
          if (!relationship) throw error;
          step.fail(item, relationship === 'not.found' ? `There is no file ${path}.` : messageOf(error), relationship);
        }
      },
      settle: (completion: Completion) =>
        complete(completion).catch((error: unknown) => {
          if (isDiskFull(error)) throw error;
          context.log(`${completion.source[0]} was fetched, and stays where it is: ${messageOf(error)}`);
        }),
    };
  },
});
