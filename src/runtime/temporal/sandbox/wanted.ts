import type { Turn } from '../protocol.ts';

/** The turns that a run waits for. Asking after their lines costs the same however many wait in each. */
export class Wanted {
  private readonly byPath = new Map<string, Turn>();
  private readonly byLine = new Map<string, { line: Turn; count: number }>();

  constructor(turns: Turn[]) {
    for (const turn of turns) this.add(turn);
  }

  get all(): Turn[] {
    return [...this.byPath.values()];
  }

  /** One turn of each. */
  get lines(): Turn[] {
    return Array.from(this.byLine.values(), ({ line }) => line);
  }

  has(path: string): boolean {
    return this.byPath.has(path);
  }

  add(turn: Turn): void {
    this.delete(turn.path);
    this.byPath.set(turn.path, turn);
    this.byLine.set(turn.resource, { line: turn, count: (this.byLine.get(turn.resource)?.count ?? 0) + 1 });
  }

  /** Says whether it was wanted. */
  delete(path: string): boolean {
    const resource = this.byPath.get(path)?.resource ?? '';
    const waiting = this.byLine.get(resource);
    if (waiting && --waiting.count === 0) this.byLine.delete(resource);
    return this.byPath.delete(path);
  }
}
