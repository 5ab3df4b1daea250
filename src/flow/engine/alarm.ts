import { setImmediate } from 'node:timers/promises';
import { steadyNow } from '../../connectors/local/clocks.ts';

const LONGEST_TIMER = 2 ** 31 - 1;

/** Lets one sleeper be woken early. A ring while it is awake ends its next sleep at once. */
export class Alarm {
  private hasRung = false;
  private wake: (() => void) | undefined;

  ring = (): void => {
    this.hasRung = true;
    this.wake?.();
  };

  /** Always lets the event loop turn. */
  async until(time: number): Promise<void> {
    const delay = time - steadyNow();
    if (!this.hasRung && delay > 0) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, Math.min(delay, LONGEST_TIMER));
      });
      clearTimeout(timer);
      this.wake = undefined;
    }
    await setImmediate();
    this.hasRung = false;
  }
}
