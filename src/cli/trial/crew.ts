import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../common/failure.ts';

const KEPT_LINES = 10;

export interface Member {
  child: ChildProcess;
  lines: string[];
  ended: Promise<unknown>;
}

interface Launch extends SpawnOptions {
  onLine?(line: string): void;
}

/** A trial's processes. Each is in a group of its own, so a Ctrl-C reaches only the trial, which ends them in order. */
export class Crew {
  private readonly members: Member[] = [];
  private readonly lost = new AbortController();

  constructor(private readonly stop: AbortSignal) {}

  launch(program: string, args: string[], { onLine, ...options }: Launch): Member {
    const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
    const member: Member = {
      child,
      lines: [],
      ended: once(child, 'close').catch((error: Error) => member.lines.push(error.message)),
    };
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (member.lines.push(line) > KEPT_LINES) member.lines.shift();
        onLine?.(line);
      });
    }
    this.members.push(member);
    return member;
  }

  /** The trial cannot go on without it. */
  needs(name: string, member: Member): Member {
    void member.ended.then(() => this.lost.abort(new Failure(`${name} has ended:\n${member.lines.join('\n')}`)));
    return member;
  }

  /** Throws if a process that is needed ends first, or the trial is stopped. */
  async until(isSo: () => boolean | Promise<boolean>): Promise<void> {
    const signal = AbortSignal.any([this.stop, this.lost.signal]);
    while (!(await isSo())) await sleep(100, 0, { signal }).catch(() => signal.throwIfAborted());
  }

  async end(members: Member[], signal: NodeJS.Signals): Promise<void> {
    for (const { child } of members) child.kill(signal);
    await Promise.all(members.map(({ ended }) => ended));
  }

  kill(): void {
    for (const { child } of this.members) child.kill('SIGKILL');
  }
}
