// The form of a task, a step, a processor or a group.
import { Copy, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { loosely } from '../../src/flow/spelling.ts';
import { iconOf } from '../canvas/icons.ts';
import { OptionsForm, PlaceForm, TaskBody } from './forms/components.tsx';
import { declaredAs, labelOf, useDesign } from './forms/context.ts';
import { Fold, Hint, IconButton, NameInput, ProblemsAt, RemoveButton } from './forms/parts.tsx';
import { type Graph, type Item, kindsOf, type Link, linkId, reachedFrom } from './graphs/graph.ts';
import { END, isRoutedHere } from './graphs/processors.ts';
import { ITEM_NAME } from './kinds.ts';
import { type Linking, linkFault } from './linking.tsx';
import { kindOfItem } from './picture.tsx';
import { type Data, freeName, put } from './yaml/data.ts';

interface Props {
  graph: Graph;
  item: Item;
  linking: Linking;
  select(id: string | undefined): void;
}

const SETTINGS = {
  task: ['description', 'on_error', 'timeout', 'retry', 'hooks'],
  step: ['description'],
  processor: ['description', 'schedule', 'retry', 'concurrent_tasks'],
};

interface LinksProps extends Pick<Props, 'graph' | 'select'> {
  label: string;
  /** What the list says before anything is chosen from it. */
  prompt: string;
  links: Link[];
  /** The end of a link that is not this item. */
  other: 'from' | 'to';
  candidates(): string[];
  onAdd(name: string): void;
}

/** Links as a list, which needs no mouse. */
function Links({ graph, select, label, prompt, links, other, candidates, onAdd }: LinksProps): ReactNode {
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
            onClick={() => select(linkId(link))}
          >
            {link[other]}
            <small>{other === 'from' && (link.label ?? link.output)}</small>
          </button>
          <RemoveButton what={`the link ${other} ${link[other]}`} onClick={() => change(graph.unlink(link))} />
        </div>
      ))}
      <select aria-label={`Link: ${label}`} value="" onChange={({ target }) => onAdd(target.value)}>
        <option value="">{links.length > 0 ? 'Add another…' : prompt}</option>
        {candidates().map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </fieldset>
  );
}

function Inputs({ graph, item: { name: to }, linking, select }: Props): ReactNode {
  const links = graph.links.filter((link) => link.to === to && !link.isImplied);
  const later = reachedFrom(graph, to);
  const isTask = graph.noun === 'task';
  return (
    <Links
      {...{ graph, select, links }}
      label={isTask ? 'Runs after' : 'Takes rows from'}
      prompt={isTask ? 'The start' : 'Choose a step…'}
      other="from"
      candidates={() =>
        graph.items
          .map(({ name }) => name)
          .filter((name) => !later.has(name) && !links.some(({ from, output }) => from === name && !output))
      }
      onAdd={(from) => linking.link({ from, to })}
    />
  );
}

function Routes({ graph, item: { name: from }, linking, select }: Props): ReactNode {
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
            {...{ graph, select, links }}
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

export function ItemForm(props: Props): ReactNode {
  const { graph, item, select } = props;
  const design = useDesign();
  const { data, change } = design;
  const { name, path, entries, isPort } = item;
  const kind = kindOfItem(item, graph, design);
  const declared = declaredAs(kindsOf(graph, design.declarations), kind);
  const Icon = iconOf(kind);
  const names = [...graph.items.map((each) => each.name), graph.reserved ?? ''];
  const whole = {
    path,
    value: entries,
    onChange: (value: Data | undefined) => change(put(data, path, value ?? new Map())),
  };
  const faultOf = (wanted: string) =>
    names.includes(wanted) ? `"${wanted}" is taken.` : !ITEM_NAME.test(wanted) && 'Use letters, digits, "_" and "-".';
  function rename(wanted: string | undefined): void {
    change(graph.rename(item, wanted));
    select(wanted);
  }
  function duplicate(): void {
    const copy = freeName(name, names);
    change(put(data, [...path.slice(0, -1), copy], entries));
    select(copy);
  }
  const shown = SETTINGS[graph.noun];
  return (
    <div className="form">
      <header>
        <h2>
          <Icon /> {kind === 'use' ? 'Reusable task' : labelOf(kind || graph.noun)}
        </h2>
        {!isPort && <IconButton label="Duplicate" icon={Copy} onClick={duplicate} />}
        {!isPort && <IconButton label={`Delete ${name}`} icon={Trash2} onClick={() => rename(undefined)} />}
      </header>
      <Hint>{declared?.summary}</Hint>
      {!isPort && (
        <div className="field">
          <label htmlFor="item-name">Name</label>
          <NameInput id="item-name" label="Name" name={name} faultOf={faultOf} onRename={rename} />
          <ProblemsAt path={path} />
        </div>
      )}
      {graph.noun !== 'processor' && declared?.mostInputs !== 0 && <Inputs {...props} />}
      {graph.noun === 'task' ? (
        <TaskBody {...whole} choosesKind={false} />
      ) : (
        declared && <OptionsForm {...whole} declared={declared} />
      )}
      {graph.noun === 'processor' && isRoutedHere(item) && <Routes {...props} />}
      {kind === 'group' ? (
        <button type="button" onClick={() => design.open(path)}>
          Open the group
        </button>
      ) : (
        <Fold title={`${labelOf(graph.noun)} settings`} isOpen={shown.some((key) => entries.has(key))}>
          <PlaceForm {...whole} place={graph.noun} shown={shown} without={['use']} />
        </Fold>
      )}
    </div>
  );
}
