// A state folder, as the cluster knows it. Its id lies in it, and so goes wherever its queues go.
import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../../../common/failure.ts';
import { makeStateFolder } from '../../../store/sqlite-store.ts';
import type { Workspace } from '../../workspace.ts';
import { FlowRecords } from './records.ts';

const FILE = 'disk';

export const queueOfDisk = (cluster: string, disk: string): string => `${cluster}/flows@${disk}`;

export function diskOf({ stateFolder }: Workspace): string | undefined {
  return existsSync(join(stateFolder, FILE)) ? readFileSync(join(stateFolder, FILE), 'utf8') : undefined;
}

function makeId(file: string): void {
  const id = randomBytes(8).toString('hex');
  makeStateFolder(dirname(file));
  writeFileSync(`${file}.${id}`, id, { flush: true });
  try {
    linkSync(`${file}.${id}`, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(`${file}.${id}`);
  }
}

/** Gives its id, and tells the cluster of the flows that have run in it before it joined. */
export async function declareDisk(workspace: Workspace, worker: string): Promise<string> {
  if (!diskOf(workspace)) makeId(join(workspace.stateFolder, FILE));
  const disk = diskOf(workspace) ?? '';
  const flows = join(workspace.stateFolder, 'flows');
  for (const name of existsSync(flows) ? readdirSync(flows) : []) {
    const { countItems } = await import('../../flow-questions.ts');
    await new FlowRecords(await workspace.store(), name).changePlace((place) => {
      if (place.stocks[disk]) return;
      place.stocks[disk] = { ...countItems(join(flows, name)), worker, isOpen: true, leftAt: 0 };
      if (!place.disk) Object.assign(place, { home: disk, disk, mayMove: false });
    });
  }
  return disk;
}
