// An item's links as lists, which need no mouse.
import type { KeyboardEvent, ReactNode } from 'react';
import { loosely } from '../../src/flow/spelling.ts';
import { useDesign } from './forms/context.ts';
import { Fold, RemoveButton } from './forms/parts.tsx';
import { type Graph, type Item, type Link, linkId, reachedFrom } from './graphs/graph.ts';
import { END } from './graphs/processors.ts';
import { type Linking, linkFault } from './linking.tsx';

export interface Props {
  graph: Graph;
  item: Item;
  linking: Linking;
  /** Selects a link, and takes the focus to its form. */
  choose(id: string): void;
}

/** On a closed list an arrow key would choose, and so link, at once. */
function openOnArrow(event: KeyboardEvent<HTMLSelectElement>): void {
  if (!event.key.startsWith('Arrow')) return;
  event.preventDefault();
  event.currentTarget.showPicker?.();
}

interface LinksProps extends Pick<Props, 'graph' | 'choose'> {
  label: string;
  /** What the list says before anything is chosen from it. */
  prompt: string;
  isFull?: boolean;
  links: Link[];
  /** The end of a link that is not this item. */
  other: 'from' | 'to';
  candidates(): string[];
  onAdd(name: string): void;
}

function Links({ graph, choose, label, prompt, isFull, links, other, candidates, onAdd }: LinksProps): ReactNode {
  const { change } = useDesign();
  return (
    <fieldset className="field links">
      <legend>{label}</legend>
      {links.map((link) => (
        <div key={linkId(link)} className="control-row">
          <button
            type="button"
            className="chip"
            disabled={link.to === END && other === 'to'}
            onClick={() => choose(linkId(link))}
          >
            {link[other]}
            <small>{other === 'from' && (link.label ?? link.output)}</small>
          </button>
          <RemoveButton what={`the link ${other} ${link[other]}`} onClick={() => change(graph.unlink(link))} />
        </div>
      ))}
      <select
        aria-label={`Link: ${label}`}
        value=""
        onKeyDown={openOnArrow}
        onChange={({ target }) => onAdd(target.value)}
      >
        <option value="">{links.length === 0 ? prompt : isFull ? 'Replace with…' : 'Add another…'}</option>
        {candidates().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </fieldset>
  );
}

export function Inputs({
  graph,
  item: { name: to },
  linking,
  choose,
  most,
}: Props & { most: number | undefined }): ReactNode {
  const links = graph.links.filter((link) => link.to === to && !link.isImplied);
  const later = reachedFrom(graph, to);
  const isTask = graph.noun === 'task';
  return (
    <Links
      {...{ graph, choose, links }}
      label={isTask ? 'Runs after' : 'Takes rows from'}
      prompt={isTask ? 'The start' : 'Choose a step…'}
      other="from"
      isFull={links.length === most}
      candidates={() =>
        graph.items
          .map(({ name }) => name)
          .filter((name) => !later.has(name) && !links.some(({ from, output }) => from === name && !output))
      }
      onAdd={(from) => linking.link({ from, to })}
    />
  );
}

export function Routes({ graph, item: { name: from }, linking, choose }: Props): ReactNode {
  const design = useDesign();
  const routed = graph.links.filter((link) => link.from === from && !link.isImplied);
  const known = linking.outputsOf(from);
  const strays = routed
    .map(({ output = '' }) => output)
    .filter((written) => !known.some(({ output }) => loosely(output) === loosely(written)));
  const outputs = [...known, ...[...new Set(strays)].map((output) => ({ output, isFailure: false }))];
  const targets = graph.items.map(({ name }) => name).filter((to) => !linkFault(graph, design, from, to));
  return (
    <Fold title="Routes" isOpen>
      {outputs.map(({ output, isFailure }) => {
        const links = routed.filter((link) => loosely(link.output ?? '') === loosely(output));
        return (
          <Links
            key={output}
            {...{ graph, choose, links }}
            label={output}
            prompt={isFailure ? 'The dead-letter queue' : 'Choose where it goes…'}
            other="to"
            candidates={() => [END, ...targets].filter((name) => !links.some(({ to }) => to === name))}
            onAdd={(to) => linking.link({ from, to, output })}
          />
        );
      })}
      <p className="hint">
        {outputs.length > 0 ? '"end" means that the item is done with.' : 'Its relationships depend on its options.'}
      </p>
    </Fold>
  );
}
