// Creates tables and columns for a transaction, on servers where doing so would commit it.
import type { ServerSession } from './session.ts';

interface Undoing {
  statement: string;
  /** Counts what others have put there meanwhile. If there is anything, it stays. */
  unlessAny?: string;
  evenAfterCommit?: boolean;
}

export class Definitions {
  /** Whether the transaction has done anything that a commit or a rollback would settle. */
  isUnderWay = false;
  private side?: ServerSession;
  private undoings: Undoing[] = [];

  constructor(private readonly session: ServerSession) {}

  async run(statement: string, undoing?: Undoing): Promise<void> {
    const { definitionsCommit } = this.session.traits;
    await (definitionsCommit && this.isUnderWay ? await this.sideSession() : this.session).run(statement);
    if (definitionsCommit && undoing) this.undoings.unshift(undoing);
  }

  /** For when the transaction has ended. What cannot be removed is empty, and does no harm. */
  async tidy(committed: boolean): Promise<void> {
    const due = this.undoings.splice(0).filter(({ evenAfterCommit }) => evenAfterCommit || !committed);
    for (const { statement, unlessAny } of due) {
      try {
        const side = await this.sideSession();
        if (!unlessAny || (await side.select(unlessAny))[0]?.[0] === '0') await side.run(statement);
      } catch {}
    }
    await this.side?.close();
    this.side = undefined;
  }

  private async sideSession(): Promise<ServerSession> {
    this.side ??= await this.session.another?.();
    return this.side ?? this.session;
  }
}
