// Each graph is laid out alone, and is then one box in its parent's layout: links never cross a worklet's border.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { escapeMarkup } from '../../common/markup.ts';
import type { Arrow, Box, Picture } from './picture.ts';

const MARGIN = 14;
const HEADER = 44;
const LINE = 14;
/** The font is monospaced, so that text can be measured without it. */
const CHARACTER_WIDTH = 0.61;

const STYLE = `text{font-family:monospace;font-size:11px;fill:#475569}
.title{font-size:13px;font-weight:bold;fill:#0f172a}
.task{fill:#eff6ff;stroke:#2563eb}.group{fill:#f8fafc;stroke:#64748b}.any{fill:#fffbeb;stroke:#b45309}
.disabled{fill:#f3f4f6;stroke:#9ca3af;stroke-dasharray:5 4}
.link{fill:none;stroke:#64748b;stroke-width:1.3}.alternative{stroke:#b45309;stroke-dasharray:4 3}`;

interface Drawing {
  width: number;
  height: number;
  markup: string;
}

function widthOf(text: string, fontSize: number): number {
  const wide = text.match(/[\u2e80-\ud7a3\uff00-\uff60]/g)?.length ?? 0;
  return Math.ceil((text.length + wide) * fontSize * CHARACTER_WIDTH);
}

function wrapped(label = ''): string[] {
  return (label.match(/\S.{0,33}(?= |$)|\S+/gu) ?? []).map((line) => line.trim());
}

function placed(x: number, y: number, markup: string): string {
  return `<g transform="translate(${Math.round(x)} ${Math.round(y)})">${markup}</g>`;
}

function drawBox({ title, caption, description, disabled, joinsAny, inside }: Box): Drawing {
  const inner = inside && draw(inside);
  const width = Math.max(widthOf(title, 13) + 2 * MARGIN, widthOf(caption, 11) + 2 * MARGIN, inner?.width ?? 0);
  const height = inner ? HEADER + inner.height : caption ? HEADER : 30;
  const look = disabled ? 'disabled' : inner ? 'group' : joinsAny ? 'any' : 'task';
  const markup = [
    description ? `<title>${escapeMarkup(description)}</title>` : '',
    `<rect class="${look}" width="${width}" height="${height}" rx="6"/>`,
    `<text class="title" x="${MARGIN}" y="19">${escapeMarkup(title)}</text>`,
    `<text x="${MARGIN}" y="35">${escapeMarkup(caption)}</text>`,
    inner ? placed(0, HEADER, inner.markup) : '',
  ];
  return { width, height, markup: markup.join('') };
}

/** A curve from the first point to the last, rounded at the others. */
function curve(points: Point[]): string {
  const at = ({ x, y }: Point): string => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${at(point)}`;
    return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return steps.join('');
}

/** Arrows leave a box on its right and enter on its left, so that they pass through none of its neighbours. */
function drawArrow({ isAlternative }: Arrow, { points = [] }: EdgeLabel, from: NodeLabel, to: NodeLabel): string {
  const start = { x: (from.x ?? 0) + from.width / 2, y: from.y ?? 0 };
  const end = { x: (to.x ?? 0) - to.width / 2, y: to.y ?? 0 };
  const path = curve([start, ...points.slice(1, -1), { x: end.x - MARGIN, y: end.y }, end]);
  return `<path class="link${isAlternative ? ' alternative' : ''}" d="${path}" marker-end="url(#head)"/>`;
}

function drawLabel({ label }: Arrow, { x = 0, y = 0, width = 0, height = 0 }: EdgeLabel): string {
  if (!label) return '';
  const lines = wrapped(label).map(
    (line, row) => `<text x="4" y="${(row + 1) * LINE - 1}">${escapeMarkup(line)}</text>`,
  );
  const ground = `<rect width="${width}" height="${height}" rx="3" fill="#fff" stroke="#e2e8f0"/>`;
  return placed(x - width / 2, y - height / 2, ground + lines.join(''));
}

function draw({ boxes, arrows }: Picture): Drawing {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ rankdir: 'LR', nodesep: 18, ranksep: 56, marginx: MARGIN, marginy: MARGIN });
  const drawings = new Map(boxes.map((box) => [box.id, drawBox(box)]));
  for (const [id, { width, height }] of drawings) graph.setNode(id, { width, height });
  for (const { from, to, label } of arrows) {
    const lines = wrapped(label);
    const width = Math.max(...lines.map((line) => widthOf(line, 11))) + 8;
    graph.setEdge(from, to, label ? { width, height: lines.length * LINE + 4, labelpos: 'c' } : {});
  }
  layout(graph);

  const markup = [
    ...arrows.map((arrow) =>
      drawArrow(arrow, graph.edge(arrow.from, arrow.to), graph.node(arrow.from), graph.node(arrow.to)),
    ),
    ...arrows.map((arrow) => drawLabel(arrow, graph.edge(arrow.from, arrow.to))),
    ...Array.from(drawings, ([id, drawing]) => {
      const { x = 0, y = 0 } = graph.node(id);
      return placed(x - drawing.width / 2, y - drawing.height / 2, drawing.markup);
    }),
  ];
  const { width = 0, height = 0 } = graph.graph();
  return {
    width: Math.ceil(Math.max(0, width)),
    height: Math.ceil(Math.max(0, height)),
    markup: markup.filter(Boolean).join('\n'),
  };
}

export function toSvg(picture: Picture, title: string): string {
  const { width, height, markup } = draw(picture);
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>${escapeMarkup(title)}</title>
<style>${STYLE}</style>
<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" fill="#64748b"/></marker>
<rect width="100%" height="100%" fill="#fff"/>
${markup}
</svg>
`;
}
