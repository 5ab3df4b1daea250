/** `null` removes an attribute, and `undefined` leaves it as it is. */
export type Changes = Readonly<Record<string, string | null | undefined>>;

const DEEPEST = 12;

/** Attributes as changes on top of earlier ones. A million fragments share their parent's, in memory and on disk. */
export class Attributes {
  static readonly none = new Attributes({}, undefined);
  readonly depth: number;

  constructor(
    readonly own: Changes,
    readonly below: Attributes | undefined,
  ) {
    this.depth = below ? below.depth + 1 : 0;
  }

  get(name: string): string | undefined {
    for (let layer: Attributes | undefined = this; layer; layer = layer.below) {
      const value = layer.own[name];
      if (typeof value === 'string') return value;
      if (value === null) return undefined;
    }
    return undefined;
  }

  with(changes: Changes): Attributes {
    if (this === Attributes.none) return new Attributes(changes, undefined);
    const below = this.depth < DEEPEST ? this : new Attributes(Object.fromEntries(this.all()), undefined);
    return new Attributes(changes, below);
  }

  all(): Map<string, string> {
    const all = this.below?.all() ?? new Map<string, string>();
    for (const [name, value] of Object.entries(this.own)) {
      if (value === null) all.delete(name);
      else if (value !== undefined) all.set(name, value);
    }
    return all;
  }
}
