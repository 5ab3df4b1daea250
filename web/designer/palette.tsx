// What can be added to a graph: every declared kind, and the project's own reusable parts.
import { type ReactNode, useState } from 'react';
import { iconOf } from '../canvas/icons.ts';
import { matching, Search } from '../ui/search.tsx';
import { blankFor } from './forms/components.tsx';
import { type Design, labelOf, useDesign } from './forms/context.ts';
import { type Graph, kindsOf } from './graphs/graph.ts';
import type { Entries } from './yaml/data.ts';

export const DRAGGED = 'application/x-millrace-choice';

export interface Choice {
  id: string;
  heading: string;
  label: string;
  kind: string;
  summary: string;
  /** The name that it gets, if that is free. */
  name: string;
  body: Entries;
}

/** For each kind of item, the key under which it names each kind of definition. */
const USES: Record<string, Record<string, string>> = {
  task: { task: 'use', worklet: 'worklet', mapping: 'session' },
  step: { mapping: 'mapplet' },
};
/** The first that matches a kind is its heading. */
const HEADINGS: Record<Graph['noun'], [string, RegExp][]> = {
  task: [
    ['Data', /^(replicate|sql|session|flow)$/],
    ['Actions', /^(command|email|http|script|workflow)$/],
    ['Control', /^(assign|decision|control|timer|wait|raise|worklet|for_each)$/],
    ['Plug-ins', /./],
  ],
  step: [
    ['Read and write', /^(source|target)$/],
    ['Transform', /^(?!mapplet|input|output)/],
    ['Mapplets', /./],
  ],
  processor: [
    ['Files', /^(get|put|list|fetch|tail|delete)_(file|s?ftp|s3)/],
    ['Databases', /sql|database|table/],
    ['Routing', /route|port$|funnel|group|rate|wait|notify|retry|duplicate/],
    ['Records', /record|avro/],
    ['Web and mail', /http|mail/],
    ['Content', /text|content|json|xml|xpath|attribute|mime/],
    ['Others', /./],
  ],
};

export function choicesFor(graph: Graph, { declarations, definitions, file }: Design): Choice[] {
  const headings = HEADINGS[graph.noun];
  const kinds = kindsOf(graph, declarations).map((declared) => ({
    ...declared,
    body: new Map([[declared.kind, blankFor(declared)]]),
  }));
  const group = {
    kind: 'group',
    summary: 'Holds processors of its own, reached through ports.',
    body: new Map([['processors', new Map()]]),
  };
  const declared = [...kinds, ...(graph.noun === 'processor' ? [group] : [])]
    .map(({ kind, summary, body }) => ({
      kind,
      summary,
      body,
      rank: headings.findIndex(([, pattern]) => pattern.test(kind)),
    }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ rank, ...choice }) => ({
      ...choice,
      id: choice.kind,
      name: choice.kind,
      label: labelOf(choice.kind),
      heading: headings[rank]?.[0] ?? '',
    }));
  const own = definitions.flatMap(({ kind, name, description, file: its }): Choice[] => {
    const key = USES[graph.noun]?.[kind];
    if (!key || its === file) return [];
    const summary = description ?? `The ${kind} ${name}.`;
    return [
      {
        id: its,
        heading: 'This project',
        label: name,
        kind,
        summary,
        name: name.replace(/[. ]/g, '_'),
        body: new Map([[key, name]]),
      },
    ];
  });
  return [...declared, ...own];
}

export function Palette({
  graph,
  isLocked,
  onAdd,
}: {
  graph: Graph;
  isLocked: boolean;
  onAdd(choice: Choice): void;
}): ReactNode {
  const [search, setSearch] = useState('');
  const found = choicesFor(graph, useDesign()).filter(({ label, id, summary }) =>
    matching(search, label, id, id.replaceAll('_', ''), summary),
  );
  return (
    <section className="palette" aria-label="Palette" inert={isLocked}>
      <Search label={`Find a ${graph.noun}`} value={search} onChange={setSearch} />
      <div>
        {Array.from(
          Map.groupBy(found, ({ heading }) => heading),
          ([heading, choices]) => (
            <div key={heading}>
              <h3>{heading}</h3>
              {choices.map((choice) => {
                const Icon = iconOf(choice.kind);
                return (
                  <button
                    key={choice.id}
                    type="button"
                    title={choice.summary}
                    draggable
                    onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED, choice.id)}
                    onClick={() => onAdd(choice)}
                  >
                    <Icon /> {choice.label}
                  </button>
                );
              })}
            </div>
          ),
        )}
        {found.length === 0 && <p className="hint">Nothing matches.</p>}
      </div>
    </section>
  );
}
