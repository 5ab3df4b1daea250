// A graph with its palette and the form of whatever is selected.
import { ChevronRight, MousePointerClick } from 'lucide-react';
import { type DragEvent, Fragment, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { Canvas } from '../canvas/canvas.tsx';
import { Empty, Fault } from '../ui/states.tsx';
import { useDesign } from './forms/context.ts';
import { type Graph, type Item, linkId } from './graphs/graph.ts';
import { ItemForm } from './item-form.tsx';
import type { Kind } from './kinds.ts';
import { LinkForm } from './link-form.tsx';
import { useLinking } from './linking.tsx';
import { type Choice, choicesFor, DRAGGED, Palette } from './palette.tsx';
import { pictureOf } from './picture.tsx';
import { Settings } from './settings.tsx';
import { freeName, get, isMap, type Path, put, textOf } from './yaml/data.ts';

interface Props {
  graph: Graph;
  scope: Path;
  kind: Kind | undefined;
  selected: string | undefined;
  select(id: string | undefined): void;
  isLocked: boolean;
  drawer: ReactNode;
}

const MOST_FITTED = 25;
const FIRST_STEPS = {
  task: 'Choose one from the palette. Tasks that are not linked run side by side.',
  step: 'Start with a source from the palette, and end with a target.',
  processor: 'Start with one that brings items in, such as "Get file".',
};

/** The path of the graph that an item holds. */
function scopeIn({ kind, path, entries }: Item): Path | undefined {
  const holder = [...entries].find(([, body]) => isMap(get(body, 'tasks')))?.[0];
  return kind === 'group' ? path : holder && path.at(-2) === 'tasks' ? [...path, holder] : undefined;
}

function Levels({ scope, kind, selected }: Pick<Props, 'scope' | 'kind' | 'selected'>): ReactNode {
  const { data, open } = useDesign();
  const levels = scope
    .map((_, index) => scope.slice(0, index + 1))
    .filter((path) => path.at(-2) === 'groups' || path.length === scope.length || scope[path.length] === 'tasks');
  return (
    <nav className="row levels" aria-label="Levels">
      {[[], ...levels].map((path) => (
        <Fragment key={path.length}>
          {path.length > 0 && <ChevronRight />}
          <button
            type="button"
            className="quiet"
            aria-current={path.length === scope.length}
            onClick={() => open(path)}
          >
            {path.length === 0
              ? kind
                ? textOf(data.get(kind))
                : 'Project'
              : (path.at(kind === 'flow' ? -1 : -2) ?? path[0])}
          </button>
        </Fragment>
      ))}
      {selected !== undefined && (scope.length === 0 || kind === 'flow') && (
        <button type="button" className="link" onClick={() => open(scope)}>
          {scope.length > 0 ? 'Settings of the group' : `Settings of the ${kind}`}
        </button>
      )}
    </nav>
  );
}

export function Board({ graph, scope, kind, selected, select, isLocked, drawer }: Props): ReactNode {
  const design = useDesign();
  const linking = useLinking(graph);
  const form = useRef<HTMLElement>(null);
  const [dropped, setDropped] = useState<{ from: string; to: string }>();
  const index = graph.items.findIndex(({ name }) => name === selected);
  const item = graph.items[index];
  const link = graph.links.find((each) => linkId(each) === selected);

  function add({ name: wanted, kind: added, body }: Choice, after?: string): void {
    const name = freeName(wanted, [...graph.items.map((each) => each.name), graph.reserved ?? '']);
    flushSync(() => {
      design.change(put(design.data, [...(added === 'group' ? [...scope, 'groups'] : graph.section), name], body));
      select(name);
      if (after !== undefined) setDropped({ from: after, to: name });
    });
    form.current?.querySelector('input')?.select();
  }
  // The link waits for the graph that has the new item.
  useEffect(() => {
    if (!dropped) return;
    setDropped(undefined);
    linking.link(dropped);
  });
  function drop(event: DragEvent): void {
    const choice = choicesFor(graph, design).find(({ id }) => id === event.dataTransfer.getData(DRAGGED));
    if (choice) add(choice, (event.target as Element).closest<HTMLElement>('[data-node]')?.dataset.node);
  }
  function onKey(event: KeyboardEvent): void {
    if (event.key === 'Escape') select(undefined);
    if (event.key !== 'Delete' && event.key !== 'Backspace') return;
    const focused = graph.items.find(({ name }) => name === (event.target as HTMLElement).dataset.node);
    const doomed = link ? undefined : (focused ?? item);
    (event.currentTarget as HTMLElement).focus();
    if (doomed && !doomed.isPort) design.change(graph.rename(doomed, undefined));
    else if (link && !link.isImplied) design.change(graph.unlink(link));
  }
  /** The keyboard goes on in the form, also when the button that it was on has gone. */
  function choose(id: string | undefined): void {
    const isByKey = document.activeElement?.matches('.canvas button:focus-visible');
    flushSync(() => select(id));
    if (isByKey || document.activeElement === document.body) form.current?.focus();
  }
  function leaveForm({ key, target }: KeyboardEvent): void {
    if (key !== 'Escape' || (target as Element).closest('dialog')) return;
    document.querySelector<HTMLElement>(`[data-node="${CSS.escape(item?.name ?? link?.to ?? '')}"]`)?.focus();
  }
  function enter(name: string): void {
    const opened = graph.items.find((each) => each.name === name);
    const inner = opened && scopeIn(opened);
    if (inner) design.open(inner);
  }

  return (
    <>
      <Palette graph={graph} isLocked={isLocked} onAdd={add} />
      <div className="middle">
        <Levels scope={scope} kind={kind} selected={(item || link) && selected} />
        {/* biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the buttons on the canvas. */}
        <div
          className="board"
          tabIndex={-1}
          inert={isLocked}
          onKeyDown={onKey}
          onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault()}
          onDrop={drop}
        >
          {graph.items.length === 0 ? (
            <Empty title={`Add the first ${graph.noun}`}>{FIRST_STEPS[graph.noun]}</Empty>
          ) : (
            <Canvas
              label="Graph"
              direction="down"
              staysLegible={graph.items.length > MOST_FITTED}
              {...pictureOf(graph, design, linking.outputs)}
              selected={selected}
              onSelect={(id) => (id === undefined ? select(id) : choose(id))}
              onOpen={enter}
              onLink={(from, to) => linking.link({ from, to })}
            />
          )}
          <div className="advice">
            <Fault error={isLocked ? 'The text is not valid YAML. Mend it, or undo, to draw again.' : linking.fault} />
            {graph.items.length > 1 &&
              graph.links.every(({ isImplied }) => isImplied) &&
              !linking.fault &&
              !isLocked && (
                <p className="hint">
                  <MousePointerClick /> To link, drag from the dot under one {graph.noun} onto another.
                </p>
              )}
          </div>
        </div>
        {drawer}
      </div>
      <section
        ref={form}
        className="details"
        aria-label="Details"
        tabIndex={-1}
        onKeyDown={leaveForm}
        inert={isLocked}
        key={`${scope}/${item ? index : link && selected}`}
      >
        {item && <ItemForm {...{ graph, item, linking, select, choose }} />}
        {link && <LinkForm graph={graph} link={link} />}
        {!item && !link && <Settings kind={kind} scope={scope} />}
      </section>
      {linking.question}
    </>
  );
}
