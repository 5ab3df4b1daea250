// Decides on which disk a flow runs. Workers that share a project's folder share its disk.
import type { WorkerReport } from '../reports.ts';
import { type Order, type Place, queuedIn, type Stock } from './records.ts';

/** A flow that had to leave items behind, such as those that wait to be tried again, goes back for them this often. */
const REVISIT = 300_000;

/** The disks that can take it, each with the time at which its newest worker started. */
function ableDisks({ label }: Pick<Order, 'label'>, workers: WorkerReport[]): Map<string, number> {
  const disks = new Map<string, number>();
  for (const { disk, isAlive, isDraining, labels, startedAt } of workers) {
    if (disk && isAlive && !isDraining && (label === undefined || labels.includes(label)))
      disks.set(disk, Math.max(startedAt, disks.get(disk) ?? 0));
  }
  return disks;
}

const mayHaveItems = (stock: Stock): boolean => stock.isOpen || queuedIn(stock) > 0;

/** The one that has waited longest comes first. */
function withItems({ stocks }: Place): [disk: string, stock: Stock][] {
  return Object.entries(stocks)
    .filter(([, stock]) => mayHaveItems(stock))
    .sort(([, a], [, b]) => a.leftAt - b.leftAt);
}

export function chooseDisk(order: Order, place: Place, workers: WorkerReport[]): { disk: string } | { reason: string } {
  const able = ableDisks(order, workers);
  if (!place.mayMove && place.disk) {
    if (able.has(place.disk)) return { disk: place.disk };
    const worker = place.stocks[place.disk]?.worker;
    return {
      reason: `It waits for the worker ${worker}, which knows how far it has read. If that one is gone for good, see "millrace flow release".`,
    };
  }
  const owed = withItems(place).map(([disk]) => disk);
  const load = (disk: string): number =>
    workers.filter((each) => each.disk === disk).flatMap(({ flows }) => flows).length;
  const disk = [
    place.next,
    ...owed.filter((each) => order.isWatching && each === place.disk),
    ...owed,
    ...[place.home, place.disk, order.near],
    ...Array.from(able.keys(), (each) => ({ each, rank: load(each) + Math.random() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ each }) => each),
  ].find((each) => each !== undefined && able.has(each));
  if (disk) return { disk };
  return {
    reason: `It waits for a worker${order.label === undefined ? '' : ` with the label ${order.label}`}. Start one with "millrace worker".`,
  };
}

/** The disk for which a flow that is running on `place.disk` should leave it, if any. */
export function betterDisk(order: Order, place: Place, workers: WorkerReport[], now: number): string | undefined {
  const able = ableDisks(order, workers);
  const isOther = (disk: string): boolean => disk !== place.disk && able.has(disk);
  const isDue = (disk: string, { isOpen, leftAt }: Stock): boolean =>
    isOpen || (able.get(disk) ?? 0) > leftAt || now > leftAt + REVISIT;
  const [owed] = withItems(place).find(([disk, stock]) => isOther(disk) && isDue(disk, stock)) ?? [];
  const { home = '', disk = '', stocks } = place;
  const [there, here] = [stocks[home], stocks[disk]];
  const goesHome = there && here && isOther(home) && (isDue(home, there) || queuedIn(here) === 0);
  return owed ?? (goesHome ? home : undefined);
}
