// A graph as the canvas draws it.
import type { CanvasLink, CanvasNode } from '../canvas/canvas.tsx';
import type { Outputs } from './checks.ts';
import { type Design, kindIn, labelOf } from './forms/context.ts';
import { type Graph, type Item, kindsOf, linkId } from './graphs/graph.ts';
import { START } from './graphs/tasks.ts';
import { ProblemIcon, toneOf } from './problems.tsx';
import { entriesOf, isMap, isWithin, itemsOf, textOf } from './yaml/data.ts';

export function kindOfItem({ kind, entries }: Item, graph: Graph, { declarations }: Design): string {
  return kind ?? (entries.has('use') ? 'use' : kindIn(entries, kindsOf(graph, declarations))) ?? '';
}

/** Its kind, and the first thing that its options say. */
function captionOf({ entries }: Item, kind: string): string {
  const body = entries.get(kind);
  const [from, to] = ['from', 'to'].map((key) => textOf(entriesOf(body).get(key)));
  const first = textOf(itemsOf(isMap(body) ? [...body.values()][0] : body)[0]);
  return [labelOf(kind) || 'No kind', kind === 'replicate' && from && to ? `${from} → ${to}` : first]
    .filter(Boolean)
    .join(' · ');
}

export function pictureOf(
  graph: Graph,
  design: Design,
  outputs: Outputs,
): { nodes: CanvasNode[]; links: CanvasLink[] } {
  const nodes = graph.items.map((item): CanvasNode => {
    const kind = kindOfItem(item, graph, design);
    const problems = design.problems.filter(({ path }) => path && isWithin(path, item.path));
    return {
      id: item.name,
      title: item.name,
      kind,
      caption: captionOf(item, kind),
      width: 216,
      tone: toneOf(problems),
      badge: <ProblemIcon problems={problems} />,
      isMuted: item.isPort || item.entries.get('disabled') === true,
      isLast: kind === 'group' || (graph.noun === 'step' && kind === 'output'),
    };
  });
  if (graph.noun === 'task' && nodes.length > 0 && !nodes.some(({ id }) => id === START)) {
    nodes.unshift({ id: START, title: 'Start', kind: START, caption: '', width: 104, height: 44 });
  }
  const links = graph.links.map((link): CanvasLink => {
    const { from, to, output, label = output, isImplied } = link;
    const isFailure = outputs.some((each) => each.isFailure && each.output === output && each.of.endsWith(from));
    return { id: linkId(link), from, to, label, isDashed: isImplied, tone: isFailure ? 'warn' : undefined };
  });
  return { nodes, links: [...new Map(links.map((link) => [link.id, link])).values()] };
}
