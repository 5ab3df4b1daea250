// How a node and a link look.
import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from '@xyflow/react';
import type { ReactNode } from 'react';
import { iconOf } from './icons.ts';
import { curveThrough, type Outline, type Point } from './layout.ts';

type Tone = 'plain' | 'good' | 'bad' | 'warn' | 'busy';

export interface CanvasNode {
  id: string;
  title: string;
  /** Chooses the icon. */
  kind: string;
  /** Under the title. Default: the kind. */
  caption?: ReactNode;
  /** At the right of the title, such as a status's icon. */
  badge?: ReactNode;
  /** Below them. Give a `height` that holds it. */
  body?: ReactNode;
  width?: number;
  height?: number;
  tone?: Tone;
  isMuted?: boolean;
  /** No link can be dragged from it. */
  isLast?: boolean;
}

export interface CanvasLink {
  /** Unlike that of any node. */
  id: string;
  from: string;
  to: string;
  label?: string;
  /** The room that the label gets. Give it for a label that keeps changing, or the graph keeps moving. */
  labelWidth?: number;
  tone?: Tone;
  isDashed?: boolean;
  /** Its dashes move. */
  isActive?: boolean;
}

type Shared = {
  direction: Outline['direction'];
  select(id: string): void;
};
export type BoxNode = Node<Shared & { node: CanvasNode; open?(id: string): void }, 'box'>;
export type ArrowEdge = Edge<Shared & { link: CanvasLink; bends: Point[]; label: Point | undefined }, 'arrow'>;

export function handlesOf(
  { width, height }: { width: number; height: number },
  direction: Outline['direction'],
): Node['handles'] {
  return direction === 'down'
    ? [
        { type: 'target', position: Position.Top, x: width / 2, y: 0 },
        { type: 'source', position: Position.Bottom, x: width / 2, y: height },
      ]
    : [
        { type: 'target', position: Position.Left, x: 0, y: height / 2 },
        { type: 'source', position: Position.Right, x: width, y: height / 2 },
      ];
}

export function Box({
  data: { node, direction, select, open },
  selected,
  isConnectable,
}: NodeProps<BoxNode>): ReactNode {
  const { id, title, kind, caption = kind, badge, body, tone = '', isMuted, isLast } = node;
  const Icon = iconOf(kind);
  const isDown = direction === 'down';
  return (
    <>
      <Handle type="target" position={isDown ? Position.Top : Position.Left} isConnectable={false} />
      <button
        type="button"
        className={`canvas-box ${tone} ${isMuted ? 'muted' : ''}`}
        data-node={id}
        title={title}
        aria-pressed={selected}
        onClick={() => select(id)}
        onDoubleClick={() => open?.(id)}
      >
        <span className="icon">
          <Icon />
        </span>
        <span className="words">
          <strong>{title}</strong> <small>{caption}</small>
        </span>
        {badge}
        {body && <span className="body">{body}</span>}
      </button>
      <Handle
        type="source"
        position={isDown ? Position.Bottom : Position.Right}
        isConnectable={isConnectable && !isLast}
        title="Drag to link"
      />
    </>
  );
}

const LOOP = 150;

export function Arrow({
  data,
  selected,
  markerEnd,
  sourceX,
  sourceY,
  targetX,
  targetY,
}: EdgeProps<ArrowEdge>): ReactNode {
  if (!data) return null;
  const { link, bends, direction, select } = data;
  const [dx, dy] = direction === 'down' ? [LOOP, 0] : [0, -LOOP / 2];
  const beside = { x: (sourceX + targetX) / 2 + dx, y: (sourceY + targetY) / 2 + dy };
  const [outX, outY] = direction === 'down' ? [0, 40] : [60, 0];
  const isLoop = link.from === link.to;
  const path = isLoop
    ? `M${sourceX},${sourceY}C${sourceX + outX},${sourceY + outY} ${sourceX + outX + dx},${sourceY + outY + dy} ${beside.x},${beside.y}S${targetX - outX},${targetY - outY} ${targetX},${targetY}`
    : curveThrough([{ x: sourceX, y: sourceY }, ...bends, { x: targetX, y: targetY }], direction);
  const at = (!isLoop && data.label) || beside;
  const look = `${link.tone ?? ''} ${selected ? 'selected' : ''}`;
  return (
    <>
      <BaseEdge
        path={path}
        markerEnd={markerEnd}
        className={`canvas-arrow ${look} ${link.isDashed ? 'dashed' : ''} ${link.isActive ? 'active' : ''}`}
      />
      {link.label && (
        <EdgeLabelRenderer>
          <button
            type="button"
            className={`canvas-label nopan ${look}`}
            style={{ translate: `calc(${at.x}px - 50%) calc(${at.y}px - 50%)` }}
            title={link.label}
            aria-label={`${link.from} to ${link.to}: ${link.label}`}
            onClick={(event) => {
              event.stopPropagation();
              select(link.id);
            }}
          >
            {link.label}
          </button>
        </EdgeLabelRenderer>
      )}
    </>
  );
}
