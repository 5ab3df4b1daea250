// One level of a workflow's tasks, as declared or as a run has them.
import { ChevronRight } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { Answer } from '../api.ts';
import { Canvas, type CanvasLink, type CanvasNode } from '../canvas/canvas.tsx';
import { chainTo, declaredPath, parentOf } from '../runs/paths.ts';

export type GraphTask = Answer<'getWorkflow'>['graph'][number];

interface Props {
  graph: GraphTask[];
  /** The path of the worklet or round that is shown. */
  level: string;
  selected: string | undefined;
  onSelect(path: string | undefined): void;
  onOpen(path: string): void;
  /** What a run adds to a task's box. */
  look?(path: string, task: GraphTask): Partial<CanvasNode>;
}

export const holdsTasks = (graph: GraphTask[], path: string): boolean =>
  path !== '' && graph.some(({ parent }) => parent === declaredPath(path));

export function TaskGraph({ graph, level, selected, onSelect, onOpen, look }: Props): ReactNode {
  const declared = declaredPath(level);
  const tasks = graph.filter(({ parent }) => parent === declared);
  const pathOf = (name: string): string => (level ? `${level}.${name}` : name);
  const nodes = tasks.map((task): CanvasNode => {
    const { name, kind, disabled } = task;
    const caption = disabled ? `${kind} · disabled` : kind;
    return { id: pathOf(name), title: name, kind, caption, isMuted: disabled, ...look?.(pathOf(name), task) };
  });
  const links = tasks.flatMap(({ name, after, join }) =>
    after.map(
      ({ from, condition }): CanvasLink => ({
        id: `${from}>${name}`,
        from: pathOf(from),
        to: pathOf(name),
        label: condition,
        isDashed: join === 'any' && after.length > 1,
      }),
    ),
  );
  const start = pathOf('start');
  if (links.some(({ from }) => from === start))
    nodes.unshift({ id: start, title: 'start', kind: 'start', caption: '', width: 110 });
  return (
    <Canvas
      label="Tasks"
      staysLegible
      nodes={nodes}
      links={links}
      selected={selected}
      onSelect={(id) => onSelect(id === start ? undefined : (links.find((link) => link.id === id)?.to ?? id))}
      onOpen={(id) => holdsTasks(graph, id) && onOpen(id)}
    />
  );
}

/** The way back out of a worklet or loop. */
export function Levels({ top, level, onOpen }: { top: string; level: string; onOpen(path: string): void }): ReactNode {
  if (!level) return null;
  return (
    <nav className="row levels" aria-label="Levels">
      <button type="button" className="quiet" onClick={() => onOpen('')}>
        {top}
      </button>
      {chainTo(level).map(
        (path, index, chain) =>
          !chain[index + 1]?.endsWith(']') && (
            <Fragment key={path}>
              <ChevronRight />
              <button type="button" className="quiet" aria-current={path === level} onClick={() => onOpen(path)}>
                {path.slice(parentOf(path.replace(/\[\d+\]$/, '')).length).replace(/^\./, '')}
              </button>
            </Fragment>
          ),
      )}
    </nav>
  );
}
