// The time by which items age. It does not follow a clock that is set, so no item expires by a jump.
import { uptime } from 'node:os';
import { ClockJumps, timeIsSimulated } from '../../connectors/local/clocks.ts';

/** The two clocks differ by this much without either having been set. */
const TOLERANCE = 2000;

/** The machine's clock, how long the machine had been up, and the clock's lead, all at one moment. */
export type Reading = [wall: number, up: number, lead: number];

const upFor = (): number => Math.round(uptime() * 1000);

export class FlowTime {
  private readonly jumps = new ClockJumps();
  private lead = 0;

  /** Of the time since the last commit, only as much counts as the machine's uptime bears out. */
  constructor(last?: Reading) {
    if (!last || timeIsSimulated()) return;
    const [wall, up, lead] = last;
    const [shown, nowUp] = [Date.now() - wall, upFor()];
    const jump = shown - Math.max(0, Math.min(shown, nowUp >= up ? nowUp - up : nowUp));
    this.lead = Math.abs(jump) < TOLERANCE ? lead : lead + jump;
  }

  /** How far the machine's clock, which now shows `wall`, has been set ahead of this time. */
  leadAt(wall: number): number {
    if (!timeIsSimulated()) this.lead += this.jumps.take(wall);
    return this.lead;
  }

  now(): number {
    const wall = Date.now();
    return wall - this.leadAt(wall);
  }

  read(): Reading {
    const wall = Date.now();
    return [wall, upFor(), this.leadAt(wall)];
  }
}
