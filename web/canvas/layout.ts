// Files hold no positions, so every graph is laid out from its links.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { placeMany } from './large-layout.ts';

export type { Point };

/** All that a layout depends on, so that a change of status or figures does not repeat it. */
export interface Outline {
  direction: 'down' | 'right';
  boxes: { id: string; width: number; height: number }[];
  arrows: { id: string; from: string; to: string; labelWidth: number }[];
}

export interface Layout {
  /** Each box's top left corner. */
  corners: Map<string, Point>;
  /** The points that each arrow passes between its ends, and the middle of its label. */
  courses: Map<string, { bends: Point[]; label: Point | undefined }>;
}

const LABEL_HEIGHT = 22;
/** Past this many boxes, or twice as many arrows, a neat layout is not worth the time that it takes. */
export const MANY = 150;

export function layOut({ direction, boxes, arrows }: Outline): Layout {
  if (boxes.length > MANY || arrows.length > 2 * MANY)
    return { corners: placeMany({ direction, boxes, arrows }), courses: new Map() };
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({
    rankdir: direction === 'down' ? 'TB' : 'LR',
    nodesep: 28,
    ranksep: direction === 'down' ? 40 : 60,
  });
  // Dagre keeps names as an object's keys, which would reorder numbers and trip on "__proto__".
  const key = (id: string): string => `#${id}`;
  for (const { id, width, height } of boxes) graph.setNode(key(id), { width, height });
  // Given the links last to first, it draws branches in the file's order.
  for (const { id, from, to, labelWidth: width } of arrows.toReversed()) {
    if (from !== to) graph.setEdge(key(from), key(to), { width, height: width && LABEL_HEIGHT, labelpos: 'c' }, id);
  } // A graph that runs to the right reads as time. Tied to an unseen origin, all that start at once stand in one column.
  if (direction === 'right') {
    const led = new Set(arrows.map(({ to }) => to));
    graph.setNode('origin', { width: 0, height: 0 });
    for (const { id } of boxes.toReversed()) {
      if (!led.has(id)) graph.setEdge('origin', key(id), { weight: arrows.length + 1 });
    }
  }
  layout(graph);
  const corners = boxes.map(({ id, width, height }): [string, Point] => {
    const { x = 0, y = 0 } = graph.node(key(id));
    return [id, { x: x - width / 2, y: y - height / 2 }];
  });
  const courses = arrows.map(({ id, from, to }) => {
    const { points = [], x, y = 0 } = graph.edge(key(from), key(to), id) ?? {};
    return [id, { bends: points.slice(1, -1), label: x === undefined ? undefined : { x, y } }] as const;
  });
  return { corners: new Map(corners), courses: new Map(courses) };
}

/** A curve that passes each point along the graph's direction. */
export function curveThrough(points: Point[], direction: Outline['direction']): string {
  const pieces = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x},${y}`;
    const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
    return direction === 'down'
      ? `C${last.x},${midY} ${x},${midY} ${x},${y}`
      : `C${midX},${last.y} ${midX},${y} ${x},${y}`;
  });
  return pieces.join('');
}
