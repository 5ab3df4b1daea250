// Lists, and maps whose keys the user names.
import { ArrowUp, Plus } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { type Data, entriesOf, isMap, itemsOf, put, renameKey } from '../yaml/data.ts';
import type { Slot } from './context.ts';
import { Control } from './control.tsx';
import { IconButton, NameInput, ProblemsAt, RemoveButton } from './parts.tsx';
import type { ListShape, MapShape } from './shape.ts';

const movedUp = <Item,>(items: Item[], index: number): Item[] =>
  items.toSpliced(index - 1, 2, ...items.slice(index - 1, index + 1).reverse());

/** Makes a change that adds a row, and goes on typing in that row. */
function addRow(rows: HTMLElement | null, add: () => void): void {
  flushSync(add);
  const last = [...(rows?.querySelectorAll(':scope > .member > .held') ?? [])].at(-1);
  last?.querySelector<HTMLElement>('input, textarea, select')?.focus();
}

export function ListControl({
  shape: { item, allowsOne },
  path,
  label,
  value,
  hint,
  owner,
  id,
  onChange,
}: Slot & { shape: ListShape }): ReactNode {
  const rows = useRef<HTMLDivElement>(null);
  const items = itemsOf(value);
  const isPlain = item.is === 'scalar' || item.is === 'either';
  const blank = isPlain ? '' : new Map();
  const isList = Array.isArray(value) || !allowsOne;
  const set = (all: Data[]): void =>
    onChange(all.length === 1 && !isList ? all[0] : all.length === 0 ? undefined : all);
  return (
    <div className="members" ref={rows}>
      {(isPlain && items.length === 0 ? [undefined] : items).map((each, index) => {
        const [name, at] = [index === 0 ? label : `${label} ${index + 1}`, isList ? [...path, index] : path];
        const change = (given: Data | undefined): void =>
          set(given === undefined && isPlain && items.length <= 1 ? [] : items.toSpliced(index, 1, given ?? blank));
        return (
          <div key={name} className={`member ${isPlain ? '' : 'boxed'}`}>
            <div className="held">
              <Control
                shape={item}
                path={at}
                label={name}
                value={each}
                hint={itemsOf(hint)[index]}
                owner={owner}
                id={index === 0 ? id : undefined}
                onChange={change}
              />
              {isList && <ProblemsAt path={at} />}
            </div>
            <div className="tools">
              {index > 0 && (
                <IconButton label={`Move ${name} up`} icon={ArrowUp} onClick={() => set(movedUp(items, index))} />
              )}
              {(items.length > 1 || !isPlain) && (
                <RemoveButton what={name} onClick={() => set(items.toSpliced(index, 1))} />
              )}
            </div>
          </div>
        );
      })}
      {(items.length > 0 || !isPlain) && (
        <button
          type="button"
          className="link"
          aria-label={`Add to ${label}`}
          onClick={() => addRow(rows.current, () => set([...items, blank]))}
        >
          <Plus /> Add
        </button>
      )}
    </div>
  );
}

export function MapControl({
  shape,
  path,
  label,
  value,
  hint,
  owner,
  onChange,
}: Slot & { shape: MapShape }): ReactNode {
  const rows = useRef<HTMLDivElement>(null);
  const [typed, setTyped] = useState('');
  const entries = entriesOf(value);
  const [[exampleName, example] = []] = entriesOf(hint);
  const fresh = typed.trim();
  const isFree = fresh !== '' && !entries.has(fresh);
  const set = (changed: Data): void => onChange(isMap(changed) && changed.size === 0 ? undefined : changed);
  const add = (): void =>
    addRow(rows.current, () => {
      setTyped('');
      set(put(entries, [fresh], null));
    });
  return (
    <div className="members" ref={rows}>
      {Array.from(entries, ([name, each], index) => (
        <fieldset key={index} className="member boxed named" aria-label={name}>
          <NameInput
            label={`Name of ${name}`}
            name={name}
            faultOf={(wanted) => entries.has(wanted) && `"${wanted}" is here already.`}
            onRename={(wanted) => set(renameKey(entries, name, wanted))}
          />
          <div className="tools">
            {index > 0 && (
              <IconButton
                label={`Move ${name} up`}
                icon={ArrowUp}
                onClick={() => set(new Map(movedUp([...entries], index)))}
              />
            )}
            <RemoveButton what={name} onClick={() => set(put(entries, [name], undefined))} />
          </div>
          <div className="held">
            <Control
              shape={shape.value}
              path={[...path, name]}
              label={name}
              value={each}
              hint={example}
              isUserNamed
              owner={owner}
              onChange={(given) => set(put(entries, [name], given ?? null))}
            />
            <ProblemsAt path={[...path, name]} />
          </div>
        </fieldset>
      ))}
      <div className="control-row">
        <input
          aria-label={`New name in ${label}`}
          placeholder={exampleName ? `A name, such as ${exampleName}` : 'A name'}
          name="new"
          autoComplete="off"
          value={typed}
          spellCheck={false}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !isFree) return;
            event.preventDefault();
            add();
          }}
        />
        <button type="button" aria-label={`Add to ${label}`} disabled={!isFree} onClick={add}>
          <Plus /> Add
        </button>
      </div>
    </div>
  );
}
