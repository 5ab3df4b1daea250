// What waits in a queue or among the dead letters, and where an item has been.
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Answer, apiUrl, at, call, queries } from '../api.ts';
import { Empty, Fault, Loaded } from '../ui/states.tsx';
import { Moment } from '../ui/time.tsx';

type Item = Answer<'listDeadLetters'>['items'][number];

interface Props {
  flow: string;
  /** With none, the dead letters. */
  processor?: string;
  count: number;
  onTrace(id: string): void;
}

export function Items({ flow, processor, count, onTrace }: Props): ReactNode {
  const path =
    processor === undefined ? at`flows/${flow}/dead-letters` : at`flows/${flow}/processors/${processor}/items`;
  // A busy queue changes every second, and a list that moves cannot be read.
  const version = processor === undefined ? count : count > 0;
  const query = useQuery({
    queryKey: ['items', path, version],
    queryFn: () => call<'listDeadLetters'>('GET', path),
    enabled: count > 0,
  });
  const { mutate, error, isPending } = useMutation({
    mutationFn: ([action, item]: ['replay' | 'drop', Item?]) =>
      call('POST', `${path}/${action}`, item ? { ids: [item.id] } : { all: true }),
    onSettled: () => Promise.all(['flows', 'items'].map((name) => queries.invalidateQueries({ queryKey: [name] }))),
  });
  const mending = (item?: Item): ReactNode =>
    processor === undefined && (
      <>
        <button type="button" disabled={isPending} onClick={() => mutate(['replay', item])}>
          {item ? 'Replay' : 'Replay all'}
        </button>
        <button
          type="button"
          className="danger"
          disabled={isPending}
          onClick={() => confirm(`Delete ${item ? 'this item' : `all ${count}`} for good?`) && mutate(['drop', item])}
        >
          {item ? 'Drop' : 'Drop all'}
        </button>
      </>
    );
  if (count === 0)
    return <Empty title={processor === undefined ? 'There are no dead letters' : 'Nothing waits here'} />;
  return (
    <Loaded query={query}>
      {({ items }) => (
        <>
          <div className="row">
            <span className="hint">
              {items.length < count ? `The first ${items.length} of ${count.toLocaleString()}` : `${count} in all`}
            </span>
            {mending()}
            {processor !== undefined && (
              <button type="button" onClick={() => query.refetch()}>
                Look again
              </button>
            )}
          </div>
          <Fault error={error} />
          {items.map((item) => (
            <details key={item.id} className="flow-item">
              <summary>
                <strong>{item.attributes.filename ?? item.id}</strong>{' '}
                <span className="hint">{item.size.toLocaleString()} bytes</span>
                <div className="hint">{item.attributes['error.message']}</div>
              </summary>
              <dl>
                {Object.entries(item.attributes).map(([name, value]) => (
                  <div key={name}>
                    <dt>{name}</dt>
                    <dd>{value}</dd>
                  </div>
                ))}
              </dl>
              <div className="row">
                <button type="button" onClick={() => onTrace(item.id)}>
                  Trace
                </button>
                <a
                  className="button"
                  href={apiUrl(at`flows/${flow}/items/${item.id}/content`)}
                  download={item.attributes.filename}
                >
                  Download
                </a>
                {mending(item)}
              </div>
            </details>
          ))}
        </>
      )}
    </Loaded>
  );
}

function inWords(type: string, relationship: string | null | undefined): string {
  const event = type.toLowerCase().replaceAll('_', ' ');
  if (!relationship) return event;
  return event === 'drop' ? `end, after ${relationship}` : `${event} to ${relationship}`;
}

export function Trace({ flow, item, onTrace }: { flow: string; item: string; onTrace(item: string): void }): ReactNode {
  const path = at`flows/${flow}/items/${item}/trace`;
  const query = useQuery({
    queryKey: ['items', path],
    queryFn: () => call<'traceItem'>('GET', path),
    enabled: item !== '',
  });
  const search = (form: FormData): unknown =>
    form.get('item') === item ? query.refetch() : onTrace(String(form.get('item')));
  return (
    <>
      <form className="row" action={(form) => void search(form)}>
        <input
          key={item}
          name="item"
          defaultValue={item}
          aria-label="File name or id"
          placeholder="File name or id"
          required
        />
        <button type="submit">Find</button>
      </form>
      {item !== '' && (
        <Loaded query={query}>
          {({ traces }) =>
            traces.map(({ id, events }) => (
              <ol key={id} className="flow-trace" aria-label={id}>
                {events.map(({ at: time, processor, type, relationship, detail }, index) => (
                  <li key={index}>
                    <strong>{processor}</strong> {inWords(type, relationship)}
                    {detail && <div className="value">{detail}</div>}
                    <div className="hint">
                      <Moment at={time} />
                    </div>
                  </li>
                ))}
              </ol>
            ))
          }
        </Loaded>
      )}
    </>
  );
}
