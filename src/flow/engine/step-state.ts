import type { State } from '../processor.ts';
import type { StateTable } from '../store/state-table.ts';

/** The keys that a step has changed, by scope. */
export type ChangedKeys = ReadonlyMap<string, ReadonlyMap<string, unknown>>;

/** A step's changes to state, which only it sees until it ends. */
export class StepState {
  private readonly scopes = new Map<string, Map<string, unknown>>();
  /** Since the mark. */
  private undoing: (() => void)[] = [];

  constructor(private readonly table: StateTable) {}

  of(scope: string): State {
    const set = (key: string, value: unknown): void => {
      const changes = this.scopes.get(scope) ?? new Map<string, unknown>();
      const [had, before] = [changes.has(key), changes.get(key)];
      this.undoing.push(() => (had ? changes.set(key, before) : changes.delete(key)));
      this.scopes.set(scope, changes.set(key, value));
    };
    return {
      set,
      delete: (key) => set(key, undefined),
      get: <Value>(key: string) => {
        const changes = this.scopes.get(scope);
        return (changes?.has(key) ? changes.get(key) : this.table.get(scope, key)) as Value | undefined;
      },
      entries: <Value>() => {
        const entries = [...new Map([...this.table.entries(scope), ...(this.scopes.get(scope) ?? [])])];
        return new Map(entries.filter(([, value]) => value !== undefined) as [string, Value][]);
      },
    };
  }

  mark(): void {
    if (this.undoing.length > 0) this.undoing = [];
  }

  undo(): void {
    for (const undo of this.undoing.splice(0).reverse()) undo();
  }

  apply(): ChangedKeys {
    for (const [scope, changes] of this.scopes) for (const [key, value] of changes) this.table.set(scope, key, value);
    return this.scopes;
  }
}
