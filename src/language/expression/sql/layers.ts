// Named intermediate columns. A value that is needed twice is written once, so the SQL grows as the expression does.
import { NoSqlForm } from './value.ts';

/** Each layer is a subquery, and DuckDB's planner recurses through them. */
const MOST_LAYERS = 60;

/**
 * DuckDB moves a filter down by writing each column's definition into it, which can double the filter at every layer.
 * It stops at a volatile column, and `current_query()` is the volatile function that costs nothing for a row.
 */
export const fenced = (text: string): string => `CASE WHEN current_query() IS NULL THEN NULL ELSE ${text} END`;
const LAYERS_BETWEEN_FENCES = 3;

interface Intermediate {
  name: string;
  text: string;
  /** It reads only the columns of lower layers. */
  layer: number;
}

export class Layers {
  private readonly columns: Intermediate[] = [];
  private readonly byText = new Map<string, Intermediate>();
  private readonly names: RegExp;

  constructor(private readonly prefix: string) {
    this.names = new RegExp(`${prefix}(\\d+)`, 'g');
  }

  get size(): number {
    return this.columns.length;
  }

  /** Equal texts share a column, unless they are `volatile`, as a random number is. */
  name(text: string, volatile = false): string {
    const known = volatile ? undefined : this.byText.get(text);
    if (known) return known.name;
    let layer = 0;
    for (const [, index] of text.matchAll(this.names)) {
      layer = Math.max(layer, (this.columns[Number(index)]?.layer ?? -1) + 1);
    }
    if (layer >= MOST_LAYERS) throw new NoSqlForm('It has too many steps that can fail, one inside another.');
    const column = { name: `${this.prefix}${this.size}`, text, layer };
    this.columns.push(column);
    this.byText.set(text, column);
    return column.name;
  }

  truncate(size: number): void {
    for (const { text } of this.columns.splice(size)) this.byText.delete(text);
  }

  over(relation: string): string {
    const layers: string[][] = [];
    for (const { name, text, layer } of this.columns) {
      layers[layer] ??= [];
      layers[layer].push(`${(layer + 1) % LAYERS_BETWEEN_FENCES === 0 ? fenced(text) : text} AS ${name}`);
    }
    return layers.reduce((inner, columns) => `(SELECT *, ${columns.join(', ')} FROM ${inner})`, relation);
  }
}
