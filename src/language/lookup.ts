import { TASK_VARIABLES } from './expression/index.ts';

/** Finds things by name as expressions do: an exact match first, else one in any letter case. */
export class ByName<Item extends { name: string }> {
  private readonly items = new Map<string, Item>();

  constructor(items: Iterable<Item> = []) {
    for (const item of items) this.add(item);
  }

  add(item: Item): void {
    const lower = item.name.toLowerCase();
    if (!this.items.has(lower)) this.items.set(lower, item);
    this.items.set(item.name, item);
  }

  get(name: string): Item | undefined {
    return this.items.get(name) ?? this.items.get(name.toLowerCase());
  }
}

export type TaskVariable = keyof typeof TASK_VARIABLES;

const spellings = new Map(Object.keys(TASK_VARIABLES).map((name) => [name.toLowerCase(), name as TaskVariable]));

/** The predefined task variable that this names, if any. */
export function taskVariable(name: string): TaskVariable | undefined {
  return spellings.get(name.toLowerCase());
}
