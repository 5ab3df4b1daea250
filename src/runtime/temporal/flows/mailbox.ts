// Carries log lines and answers between machines through the store, so that they stay out of Temporal's history.
import { randomBytes } from 'node:crypto';
import type { Store } from '../../../store/store.ts';

const PREFIX = 'mail ';
const KEPT_FOR = 86_400_000;

const sortable = (number: number): string => String(number).padStart(15, '0');

/** It starts with the time, by which what nobody collected is found. */
export const newAddress = (): string => `${Date.now()}-${randomBytes(6).toString('hex')}`;

export class Mailbox<Letter> {
  private sent = 0;

  /** Of several that write one after another, each has a higher `sender`. */
  constructor(
    private readonly store: Store,
    private readonly address: string,
    private readonly sender = 0,
  ) {}

  async send(letter: Letter): Promise<void> {
    await this.store.writeNote(this.nameOf(++this.sent), letter);
  }

  /** Whether more than this many of its letters are uncollected. */
  async isAheadBy(count: number): Promise<boolean> {
    return this.sent > count && (await this.store.readNote(this.nameOf(this.sent - count))) !== undefined;
  }

  async collect(): Promise<Letter[]> {
    const letters = await this.store.readNotes<Letter>(`${PREFIX}${this.address} `);
    await Promise.all(Object.keys(letters).map((name) => this.store.deleteNote(name)));
    return Object.values(letters);
  }

  private nameOf(number: number): string {
    return `${PREFIX}${this.address} ${sortable(this.sender)} ${sortable(number)}`;
  }
}

export async function sweepMail(store: Store): Promise<void> {
  for (const name of Object.keys(await store.readNotes(PREFIX))) {
    if (Number.parseInt(name.slice(PREFIX.length), 10) < Date.now() - KEPT_FOR) await store.deleteNote(name);
  }
}
