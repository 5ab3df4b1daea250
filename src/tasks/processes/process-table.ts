import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { SHARED_PROCESS, TAG_VARIABLE } from '../../connectors/connector.ts';

export interface RunningProcess {
  pid: number;
  group: number;
  tag: string | undefined;
  startedAt: number;
}

const TAG = new RegExp(`(?:^|[\\0 ])${TAG_VARIABLE}=([\\w-]+)`);
const MILLISECONDS_A_TICK = 10;

function readIfPossible(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    // It has just ended, or belongs to another user.
    return '';
  }
}

function fromProc(): RunningProcess[] {
  const bootedAt = Date.now() - uptime() * 1000;
  return readdirSync('/proc').flatMap((pid) => {
    const stat = /^\d+$/.test(pid) ? readIfPossible(`/proc/${pid}/stat`) : '';
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (stat === '' || fields[0] === 'Z') return [];
    const holder = stat.includes(`(${SHARED_PROCESS})`) ? 'cmdline' : 'environ';
    const tag = TAG.exec(readIfPossible(`/proc/${pid}/${holder}`))?.[1];
    return {
      pid: Number(pid),
      group: Number(fields[2]),
      tag,
      startedAt: bootedAt + Number(fields[19]) * MILLISECONDS_A_TICK,
    };
  });
}

function fromPs(): RunningProcess[] {
  const flags = process.platform === 'darwin' ? '-axwwE' : '-axwwe';
  const table = execFileSync('ps', [flags, '-o', 'pid=,pgid=,stat=,lstart=,command='], {
    encoding: 'latin1',
    maxBuffer: 2 ** 28,
    env: { ...process.env, LC_ALL: 'C' },
  });
  return table.split('\n').flatMap((line) => {
    const [, pid, group, state, started] = /^ *(\d+) +(\d+) +(\S+) +(.{24})/.exec(line) ?? [];
    if (started === undefined || state?.startsWith('Z')) return [];
    return { pid: Number(pid), group: Number(group), tag: TAG.exec(line)?.[1], startedAt: Date.parse(started) };
  });
}

let nextScan: Promise<RunningProcess[]> | undefined;

/** The living processes a moment from now. Tasks that are cancelled together share one scan. */
export function runningProcesses(): Promise<RunningProcess[]> {
  nextScan ??= sleep(15).then(() => {
    nextScan = undefined;
    if (process.platform === 'win32') return [];
    return process.platform === 'linux' ? fromProc() : fromPs();
  });
  return nextScan;
}
