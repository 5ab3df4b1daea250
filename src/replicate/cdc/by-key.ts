const PAGE_KEYS = 16;
const NO_PLACES: number[] = Array(PAGE_KEYS).fill(-1);

/**
 * A map in which neighbouring whole numbers share a page. Changes mostly come in runs of such keys, and a Map would
 * miss the processor's cache for each.
 */
export class ByKey<Value> {
  /** In the order in which their keys were first set. */
  readonly values: Value[] = [];
  /** Places among the values. */
  private readonly ofTexts = new Map<string, number>();
  private readonly pages = new Map<number, number[]>();

  get(key: string | number): Value | undefined {
    const place = this.placeOf(key);
    return place < 0 ? undefined : this.values[place];
  }

  set(key: string | number, value: Value): void {
    const known = this.placeOf(key);
    const place = known < 0 ? this.values.length : known;
    this.values[place] = value;
    if (typeof key === 'string') this.ofTexts.set(key, place);
    else this.pageOf(key)[key % PAGE_KEYS] = place;
  }

  clear(): void {
    this.values.length = 0;
    this.ofTexts.clear();
    this.pages.clear();
  }

  private placeOf(key: string | number): number {
    return (typeof key === 'string' ? this.ofTexts.get(key) : this.pageOf(key)[key % PAGE_KEYS]) ?? -1;
  }

  private pageOf(key: number): number[] {
    const number = Math.floor(key / PAGE_KEYS);
    let page = this.pages.get(number);
    if (!page) {
      page = NO_PLACES.slice();
      this.pages.set(number, page);
    }
    return page;
  }
}
