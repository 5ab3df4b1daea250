// The servers of one project and environment. Each holds a ticket for as long as it lives.
import type { Store } from '../../store/store.ts';

const RESOURCE = 'server';

export class Servers {
  private ticket: number | undefined;

  constructor(private readonly store: Store) {}

  /** Gives those that were there first. */
  async join(): Promise<string[]> {
    this.ticket = await this.store.takeTicket(RESOURCE, this.store.owner);
    return (await this.store.ticketsAhead(this.ticket)).living;
  }

  /** By their names as owners, the oldest first. One that was cut off for long has lost its place, and joins again. */
  async living(): Promise<string[]> {
    const living = await this.store.ticketHolders(RESOURCE);
    return living.includes(this.store.owner) ? living : [...(await this.join()), this.store.owner];
  }

  async leave(): Promise<void> {
    if (this.ticket !== undefined) await this.store.returnTicket(this.ticket);
  }
}
