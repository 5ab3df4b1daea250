// The form of a task, a step, a processor or a group.
import { Copy, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { iconOf } from '../canvas/icons.ts';
import { OptionsForm, PlaceForm, TaskBody } from './forms/components.tsx';
import { declaredAs, labelOf, useDesign } from './forms/context.ts';
import { Fold, Hint, IconButton, NameInput, ProblemsAt } from './forms/parts.tsx';
import { kindsOf } from './graphs/graph.ts';
import { isRoutedHere } from './graphs/processors.ts';
import { Inputs, type Props, Routes } from './item-links.tsx';
import { ITEM_NAME } from './kinds.ts';
import { kindOfItem } from './picture.tsx';
import { type Data, freeName, put } from './yaml/data.ts';

const SETTINGS = {
  task: ['description', 'on_error', 'timeout', 'retry', 'hooks'],
  step: ['description'],
  processor: ['description', 'schedule', 'retry', 'concurrent_tasks'],
};

export function ItemForm(props: Props & { select(id: string | undefined): void }): ReactNode {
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
      {graph.noun !== 'processor' && declared?.mostInputs !== 0 && <Inputs {...props} most={declared?.mostInputs} />}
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
