import type { Attributes, Changes } from './attributes.ts';
import type { Content } from './content.ts';

/** What stays the same through an item's changes. It belongs to the engine. */
export interface Identity {
  /** Unique in its flow, and ascending. */
  readonly id: number;
  /** The start of its uuid, which the id completes. */
  readonly prefix: string;
  readonly entryDate: number;
  readonly lineageStartDate: number;
}

export const ID_DIGITS = 12;

export function uuidOf(prefix: string, id: number): string {
  return prefix + id.toString(16).padStart(ID_DIGITS, '0');
}

/** A FlowFile: attributes and content. It never changes; `with` gives its next version. */
export class Item {
  constructor(
    readonly identity: Identity,
    readonly layers: Attributes,
    readonly content: Content,
  ) {}

  get id(): number {
    return this.identity.id;
  }

  get uuid(): string {
    return uuidOf(this.identity.prefix, this.identity.id);
  }

  get size(): number {
    return this.content.size;
  }

  /** One attribute. Every item has `uuid`, `filename` and `path`. */
  get(name: string): string | undefined {
    if (name === 'uuid') return this.uuid;
    return this.layers.get(name) ?? (name === 'filename' ? this.uuid : name === 'path' ? './' : undefined);
  }

  /** Every attribute, in a new map. It is slower than `get`. */
  attributes(): Map<string, string> {
    const all = this.layers.all();
    for (const name of ['filename', 'path', 'uuid']) all.set(name, this.get(name) ?? '');
    return all;
  }

  /** `changes` is kept without copying, so it must not be altered afterwards. */
  with(changes: Changes | undefined, content: Content = this.content): Item {
    return new Item(this.identity, changes ? this.layers.with(changes) : this.layers, content);
  }
}
