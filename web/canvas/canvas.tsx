// A graph that lays itself out, and can be panned and zoomed. It fills its parent, which needs a height.
import '@xyflow/react/dist/base.css';
import './canvas.css';
import { Background, MarkerType, Panel, ReactFlow, ReactFlowProvider, useReactFlow } from '@xyflow/react';
import { Maximize, ZoomIn, ZoomOut } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useMemo, useRef } from 'react';
import { layOut, MANY, type Outline } from './layout.ts';
import { Arrow, type ArrowEdge, Box, type BoxNode, type CanvasLink, type CanvasNode, handlesOf } from './parts.tsx';

export type { CanvasLink, CanvasNode };

interface Props {
  label: string;
  nodes: CanvasNode[];
  links: CanvasLink[];
  direction?: Outline['direction'];
  /** If all of it would be too small to read, it opens at the selected node or else at its start. A large graph always does. */
  staysLegible?: boolean;
  /** The id of a node or a link. */
  selected?: string;
  /** With no id, the background was clicked. */
  onSelect?(id: string | undefined): void;
  /** A double click on a node. */
  onOpen?(id: string): void;
  /** Lets links be dragged from one node to another. */
  onLink?(from: string, to: string): void;
}

const NODE_TYPES = { box: Box };
const EDGE_TYPES = { arrow: Arrow };
const ARROWHEAD = { type: MarkerType.ArrowClosed, width: 16, height: 16, color: 'var(--muted)' };
const FIT = { maxZoom: 1, padding: 28 };
const LEGIBLE_ZOOM = 0.5;

function Graph({
  label,
  nodes,
  links,
  direction = 'right',
  staysLegible,
  selected,
  onSelect,
  onOpen,
  onLink,
}: Props): ReactNode {
  const view = useReactFlow();
  const frame = useRef<HTMLElement>(null);
  const ids = new Set(nodes.map(({ id }) => id));
  const drawn = links.filter(({ from, to }) => ids.has(from) && ids.has(to));
  const boxes = nodes.map(({ id, width = 196, height = 52 }) => ({ id, width, height }));
  const arrows = drawn.map(({ id, from, to, label, labelWidth }) => ({
    id,
    from,
    to,
    labelWidth: labelWidth ?? (label ? Math.min(label.length * 7 + 18, 200) : 0),
  }));
  const outline = JSON.stringify({ direction, boxes, arrows } satisfies Outline);
  const layout = useMemo(() => layOut(JSON.parse(outline)), [outline]);

  const isLarge = nodes.length > MANY;

  const frameIt = useEffectEvent(({ width, height }: DOMRectReadOnly) => {
    if (boxes.length === 0 || height === 0) return;
    const whole = view.getNodesBounds(boxes.map(({ id }) => id));
    if (!(isLarge || staysLegible) || Math.min(width / whole.width, height / whole.height) >= LEGIBLE_ZOOM)
      return void view.fitView(FIT);
    const [{ x, y, ...size }, zoom] = [
      view.getNodesBounds([selected && ids.has(selected) ? selected : (boxes[0]?.id ?? '')]),
      0.8,
    ];
    // The node is in the middle, unless that would leave a side of the window empty.
    const shift = (room: number, middle: number, start: number, length: number): number =>
      length * zoom < room - 2 * FIT.padding
        ? room / 2 - (start + length / 2) * zoom
        : Math.min(
            FIT.padding - start * zoom,
            Math.max(room / 2 - middle * zoom, room - FIT.padding - (start + length) * zoom),
          );
    view.setViewport({
      x: shift(width, x + size.width / 2, whole.x, whole.width),
      y: shift(height, y + size.height / 2, whole.y, whole.height),
      zoom,
    });
  });
  useEffect(() => {
    // It reports once at the start, so a new layout is fitted too.
    const observer = new ResizeObserver(([entry]) => layout.corners.size > 0 && entry && frameIt(entry.contentRect));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [layout]);

  const shared = { direction, select: (id: string) => onSelect?.(id) };
  const shownNodes = boxes.map(
    ({ id, ...size }, index): BoxNode => ({
      id,
      type: 'box',
      position: layout.corners.get(id) ?? { x: 0, y: 0 },
      ...size,
      measured: size,
      // Without these, every node is drawn once to be measured.
      handles: isLarge ? handlesOf(size, direction) : undefined,
      selected: id === selected,
      data: { ...shared, node: nodes[index] as CanvasNode, open: onOpen },
    }),
  );
  const shownEdges = drawn.map(
    (link): ArrowEdge => ({
      id: link.id,
      type: 'arrow',
      source: link.from,
      target: link.to,
      markerEnd: ARROWHEAD,
      selected: link.id === selected,
      data: { ...shared, link, bends: [], label: undefined, ...layout.courses.get(link.id) },
    }),
  );
  const tools = [
    ['Zoom in', ZoomIn, () => view.zoomIn()],
    ['Zoom out', ZoomOut, () => view.zoomOut()],
    ['Fit to the window', Maximize, () => view.fitView(FIT)],
  ] as const;

  return (
    <section ref={frame} className="canvas" aria-label={label}>
      <ReactFlow<BoxNode, ArrowEdge>
        nodes={shownNodes}
        edges={shownEdges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        nodesDraggable={false}
        elevateNodesOnSelect={false}
        elevateEdgesOnSelect={false}
        nodesFocusable={false}
        edgesFocusable={false}
        nodesConnectable={onLink !== undefined}
        connectOnClick={false}
        autoPanOnConnect={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        minZoom={0.1}
        onlyRenderVisibleElements={isLarge}
        attributionPosition="bottom-right"
        onEdgeClick={(_, { id }) => onSelect?.(id)}
        onPaneClick={() => onSelect?.(undefined)}
        onConnectEnd={(event, { fromNode }) => {
          // A link may be dropped anywhere on a node, not only on its handle.
          const { clientX = 0, clientY = 0 } = ('changedTouches' in event ? event.changedTouches[0] : event) ?? {};
          const to = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>('[data-node]')?.dataset.node;
          if (fromNode && to !== undefined) onLink?.(fromNode.id, to);
        }}
      >
        <Background gap={18} />
        <Panel position="bottom-left" className="canvas-tools">
          {tools.map(([name, Icon, act]) => (
            <button key={name} type="button" className="quiet" aria-label={name} title={name} onClick={act}>
              <Icon />
            </button>
          ))}
        </Panel>
      </ReactFlow>
    </section>
  );
}

export function Canvas(props: Props): ReactNode {
  return (
    <ReactFlowProvider>
      <Graph {...props} />
    </ReactFlowProvider>
  );
}
