// Provenance. A step leaves one trail, in which items that fared alike are ranges of ids.
export interface TrailEvent {
  type: string;
  relationship?: string;
  /** First and last id of each run. */
  ids: number[];
  parents?: number[];
  /** One for each id. */
  details?: string[];
}

export function extend(ranges: number[], id: number): number[] {
  const last = ranges.length - 1;
  if (last > 0 && ranges[last] === id - 1) ranges[last] = id;
  else ranges.push(id, id);
  return ranges;
}

export function* idsIn(ranges: number[]): Generator<number> {
  for (let at = 0; at < ranges.length; at += 2) {
    for (let id = ranges[at] as number; id <= (ranges[at + 1] as number); id++) yield id;
  }
}

export class Trail {
  readonly at = Date.now();
  readonly events: TrailEvent[] = [];
  /** The items that got a name here. */
  readonly names: [id: number, name: string][] = [];

  constructor(readonly processor: string) {}

  open(type: string, relationship?: string, parents?: number[]): TrailEvent {
    const event = { type, relationship, ids: [], parents };
    this.events.push(event);
    return event;
  }

  /** An event with a detail of its own. */
  note(type: string, id: number, detail: string): void {
    const event = this.events.find((each) => each.details && each.type === type) ?? this.open(type);
    extend(event.ids, id);
    event.details ??= [];
    event.details.push(detail);
  }
}
