import { setTimeout as sleep } from 'node:timers/promises';
import { Overloaded } from '../../common/failure.ts';

/** What has been done must be recorded, however long the store is away. */
export async function untilStored<Stored>(call: () => Promise<Stored>, despite = Overloaded): Promise<Stored> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof despite)) throw error;
      await sleep(1000, undefined, { ref: false });
    }
  }
}
