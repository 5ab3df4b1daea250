// Picks the tables to replicate from those that the source has.
import type { UseQueryResult } from '@tanstack/react-query';
import { Table } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Answer, at, useGet } from '../../api.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { get, isMap, itemsOf, type Path, textOf } from '../yaml/data.ts';
import { type Slot, useDesign } from './context.ts';

const MOST_SHOWN = 300;

/** The tables of the project's connection that is named at this path. */
export function useTables(connectionAt: Path | undefined): UseQueryResult<Answer<'listTables'>> {
  const { data, connections } = useDesign();
  const name = connectionAt ? textOf(get(data, ...connectionAt)) : '';
  return useGet<'listTables'>(at`connections/${name}/tables`, {
    enabled: connections.some((each) => each.name === name),
  });
}

function Choices({ from, value, onChange, onClose }: Slot & { from: Path; onClose(): void }): ReactNode {
  const [search, setSearch] = useState('');
  const [picked, pick] = useState(isMap(value) ? [...value.keys()] : itemsOf(value).map(textOf).filter(Boolean));
  const finish = (): void => {
    const tables = isMap(value) ? new Map(picked.map((name) => [name, value.get(name) ?? null])) : picked;
    onChange(picked.length === 0 ? undefined : tables);
    onClose();
  };
  return (
    <Dialog title="Choose tables" onClose={onClose}>
      <Loaded query={useTables(from)}>
        {({ tables }) => {
          if (tables.length === 0) return <Empty title="This connection has no tables">Check its address.</Empty>;
          const found = tables.filter((name) => name.toLowerCase().includes(search.toLowerCase()));
          const mark = (names: string[], isOn: boolean): void =>
            pick(isOn ? [...new Set([...picked, ...names])] : picked.filter((name) => !names.includes(name)));
          return (
            <div className="stack">
              <input
                type="search"
                aria-label="Search the tables"
                placeholder="Search"
                value={search}
                onChange={({ target }) => setSearch(target.value)}
              />
              <div className="table-choices">
                <label>
                  <input
                    type="checkbox"
                    checked={found.every((name) => picked.includes(name))}
                    onChange={({ target }) => mark(found, target.checked)}
                  />
                  <strong>All {found.length}</strong>
                </label>
                {found.slice(0, MOST_SHOWN).map((name) => (
                  <label key={name}>
                    <input
                      type="checkbox"
                      checked={picked.includes(name)}
                      onChange={({ target }) => mark([name], target.checked)}
                    />
                    {name}
                  </label>
                ))}
                {found.length > MOST_SHOWN && <p className="hint">Search to see the others.</p>}
              </div>
              <button type="button" className="primary" onClick={finish}>
                Use {picked.length === 1 ? '1 table' : `${picked.length} tables`}
              </button>
            </div>
          );
        }}
      </Loaded>
    </Dialog>
  );
}

export function TablePicker(slot: Slot): ReactNode {
  const { data, connections } = useDesign();
  const [isOpen, setOpen] = useState(false);
  const from = [...slot.path.slice(0, -1), 'from'];
  const isKnown = connections.some(({ name }) => name === get(data, ...from));
  return (
    <>
      <button type="button" disabled={!isKnown} onClick={() => setOpen(true)}>
        <Table /> {isKnown ? 'Choose tables…' : 'Set "From" to choose tables'}
      </button>
      {isOpen && <Choices {...slot} from={from} onClose={() => setOpen(false)} />}
    </>
  );
}
