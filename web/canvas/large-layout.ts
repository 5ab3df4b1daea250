// Dagre needs seconds for a thousand boxes. This takes one pass, and lets arrows run behind boxes.
import type { Outline, Point } from './layout.ts';

const GAP_ALONG = 90;
const GAP_ACROSS = 28;

type Box = Outline['boxes'][number];

/** Each box stands one rank after the last of those that lead to it. A cycle is entered at its first box. */
function ranksOf(boxes: Box[], before: Map<string, string[]>, after: Map<string, string[]>): Box[][] {
  const waiting = new Map(boxes.map((box) => [box.id, { box, links: before.get(box.id)?.length ?? 0 }]));
  const ranks: Box[][] = [];
  let ready = boxes.filter(({ id }) => waiting.get(id)?.links === 0);
  while (waiting.size > 0) {
    const rank = ready.length > 0 ? ready : [waiting.values().next().value?.box as Box];
    ranks.push(rank);
    for (const { id } of rank) waiting.delete(id);
    ready = rank
      .flatMap(({ id }) => after.get(id) ?? [])
      .flatMap((id) => {
        const next = waiting.get(id);
        return next && --next.links === 0 ? [next.box] : [];
      });
  }
  return ranks;
}

/** Each box's top left corner. */
export function placeMany({ direction, boxes, arrows }: Outline): Map<string, Point> {
  const before = new Map<string, string[]>(boxes.map(({ id }) => [id, []]));
  const after = structuredClone(before);
  for (const { from, to } of arrows.filter(({ from, to }) => from !== to)) {
    before.get(to)?.push(from);
    after.get(from)?.push(to);
  }
  const [length, breadth] = direction === 'down' ? (['height', 'width'] as const) : (['width', 'height'] as const);
  const gap =
    GAP_ALONG + (direction === 'down' ? 0 : arrows.reduce((most, { labelWidth }) => Math.max(most, labelWidth), 0));
  const offsets = new Map<string, number>();
  const corners = new Map<string, Point>();
  let along = 0;
  for (const rank of ranksOf(boxes, before, after)) {
    const pulled = rank.map((box) => {
      const earlier = before.get(box.id) ?? [];
      return { box, pull: earlier.reduce((sum, id) => sum + (offsets.get(id) ?? 0), 0) / (earlier.length || 1) };
    });
    let across = 0;
    for (const { box } of pulled.sort((a, b) => a.pull - b.pull)) {
      offsets.set(box.id, across);
      corners.set(box.id, direction === 'down' ? { x: across, y: along } : { x: along, y: across });
      across += box[breadth] + GAP_ACROSS;
    }
    along += gap + rank.reduce((most, box) => Math.max(most, box[length]), 0);
  }
  return corners;
}
