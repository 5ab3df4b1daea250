// Tells files that are whole from those that are still being written.

import { lstatSync, readdirSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { codeOf } from '../../common/failure.ts';
import { timeIsSimulated } from './clocks.ts';
import { mayBeRemote } from './remote-folder.ts';

/** A look at every process serves all callers for this long. */
const SCAN_LIFE = 50;
/** Closing a file raises no event that Node reports, so an open one is looked at again. */
const OPEN_RECHECK = 250;
/** File times come from a clock that ticks this coarsely. */
const CLOCK_TICK = 10;

export interface CompleteFile {
  path: string;
  stats: Stats;
}

export interface Verdict {
  complete: CompleteFile[];
  /** Held open for writing by a process of this machine. */
  open: string[];
  /** Changed too lately. */
  settling: string[];
  /** Milliseconds until it is worth asking again, when any file is open or settling. */
  retryIn?: number;
}

/** Changes when the file is written to or replaced. */
export function fingerprint({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

/** Undefined when nothing is there. */
export function statIfThere(path: string, stat = statSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR' || codeOf(error) === 'ELOOP') return undefined;
    throw error;
  }
}

function asItIs(path: string): CompleteFile[] {
  const stats = statIfThere(path);
  return stats?.isFile() ? [{ path, stats }] : [];
}

export class CompleteFiles {
  private seen = new Map<string, { fingerprint: string; since: number }>();

  /** @param settle How long a file must have been unchanged, in milliseconds. */
  constructor(private readonly settle: number) {}

  /** Give every candidate's absolute path in each call. Those that have gone, or are not files, are left out. */
  judge(paths: Iterable<string>): Verdict {
    const verdict: Verdict = { complete: [], open: [], settling: [] };
    // A test's files are whole when they appear, and no real time would pass for them to settle in.
    if (timeIsSimulated()) return { ...verdict, complete: [...paths].flatMap(asItIs) };
    const folders = new Map<string, { real: string; isRemote: boolean }>();
    const seen: typeof this.seen = new Map();
    let writers: Writers | undefined;
    let wait = Number.POSITIVE_INFINITY;

    for (const path of paths) {
      // Writers are found first, so that a file that is closed meanwhile is measured at its full size.
      writers ??= recentWriters();
      const entry = statIfThere(path, lstatSync);
      const isLink = entry?.isSymbolicLink();
      const stats = isLink ? statIfThere(path) : entry;
      if (!stats?.isFile()) continue;
      const parent = dirname(path);
      const folder = folders.get(parent) ?? {
        real: join(quietly(() => realpathSync.native(parent)) ?? parent, sep),
        isRemote: mayBeRemote(parent),
      };
      folders.set(parent, folder);

      // The change time, unlike the modification time, cannot be set back by the program that copies the file.
      let left = Math.max(this.settle, CLOCK_TICK) - (folder.isRemote ? -Infinity : writers.at - stats.ctimeMs);
      if (left > 0) {
        const [earlier, print] = [this.seen.get(path), fingerprint(stats)];
        const sighting = earlier?.fingerprint === print ? earlier : { fingerprint: print, since: performance.now() };
        seen.set(path, sighting);
        left = Math.min(left, Math.max(this.settle, CLOCK_TICK) - (writers.began - sighting.since));
      }

      const target = isLink ? quietly(() => realpathSync.native(path)) : undefined;
      if (isWritten(writers, target ?? folder.real + basename(path))) {
        verdict.open.push(path);
        wait = Math.min(wait, OPEN_RECHECK - (Date.now() % OPEN_RECHECK));
      } else if (left > 0) {
        verdict.settling.push(path);
        wait = Math.min(wait, Math.max(left, SCAN_LIFE));
      } else verdict.complete.push({ path, stats });
    }
    this.seen = seen;
    return Number.isFinite(wait) ? { ...verdict, retryIn: Math.ceil(wait) } : verdict;
  }
}

interface Writers {
  at: number;
  /** These two are counted from the start of the process, so that setting the clock does not move them. */
  began: number;
  ended: number;
  /** From the real path of each open file to its descriptors' links in /proc. */
  descriptors: Map<string, string[]>;
}

let latest: Writers | undefined;

/** Sees the processes that this user may inspect, on Linux. For any other writer, the settling time is the guard. */
function recentWriters(): Writers {
  if (latest && performance.now() - latest.ended < SCAN_LIFE) return latest;
  const [at, began] = [Date.now(), performance.now()];
  const descriptors = new Map<string, string[]>();
  for (const pid of quietly(() => readdirSync('/proc')) ?? []) {
    if (!/^\d+$/.test(pid)) continue;
    for (const descriptor of quietly(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const link = `/proc/${pid}/fd/${descriptor}`;
      const target = quietly(() => readlinkSync(link));
      if (!target?.startsWith('/')) continue;
      const links = descriptors.get(target) ?? [];
      links.push(link);
      descriptors.set(target, links);
    }
  }
  latest = { at, began, ended: performance.now(), descriptors };
  return latest;
}

/** A descriptor's link has the mode in which it was opened. One that has just been closed may have written. */
function isWritten({ descriptors }: Writers, realPath: string): boolean {
  return descriptors.get(realPath)?.some((link) => (quietly(() => lstatSync(link).mode) ?? 0o200) & 0o200) ?? false;
}

/** Processes end, and files go, while they are being looked at. */
function quietly<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
