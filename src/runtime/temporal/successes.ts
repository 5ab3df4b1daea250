// Records plain successes a little later, and many in one statement, so that a run's next step need not wait for a sync.
// Temporal takes an activity's result only while nobody has given its work up, so the store need not be asked first.
// It is told for the case that Temporal does not take it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../common/failure.ts';
import type { ParcelKey, Parcels } from '../../store/postgres/parcels.ts';
import { untilStored } from './until-stored.ts';

const DELAY = 100;

export class Successes {
  private readonly waiting: (ParcelKey & { result: string })[] = [];
  private latest: Promise<void> = Promise.resolve();

  constructor(private readonly parcels: Parcels) {}

  /** Resolves once it is stored. */
  add({ hold, key }: ParcelKey, result: string): Promise<void> {
    if (this.waiting.push({ hold, key, result }) === 1) this.latest = this.latest.then(() => this.store());
    return this.latest;
  }

  get allStored(): Promise<void> {
    return this.latest;
  }

  private async store(): Promise<void> {
    await sleep(DELAY);
    const results = this.waiting.splice(0);
    await untilStored(() => this.parcels.closeMany(results), Failure);
  }
}
