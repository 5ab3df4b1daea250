import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useGet, withQuery } from '../api.ts';
import { useChoices } from '../location.ts';
import { Field } from '../ui/field.tsx';
import { Page } from '../ui/page.tsx';
import { Pager, useCursor } from '../ui/pager.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { STATUSES } from '../ui/status.tsx';
import { RunTable } from './table.tsx';

/** A time of a day in the browser's zone. */
const instant = (day: string | undefined, time: string): string | undefined =>
  (day && new Date(`${day}T${time}`).toJSON()) || undefined;

export function Runs(): ReactNode {
  const [choices, choose] = useChoices();
  const { workflow, status, from, to } = choices;
  const filter = { workflow, status, since: instant(from, '00:00'), until: instant(to, '23:59:59.999') };
  const runs = useGet<'listRuns'>(withQuery('runs', { ...filter, cursor: useCursor() }));
  const served = useGet<'listWorkflows'>('workflows').data?.workflows.map(({ name }) => name) ?? [];
  const isFiltered = Object.values(filter).some(Boolean);
  const bound = (name: string) => ({
    onChange: ({ target }: { target: { value: string } }) =>
      choose({ [name]: target.value || undefined, pages: undefined }),
    value: choices[name] ?? '',
  });
  const empty = isFiltered ? (
    <Empty title="No run matches">Widen or clear the filters.</Empty>
  ) : (
    <Empty title="Nothing has run yet">
      Runs of your <Link href="/workflows">workflows</Link> show here, however they are started.
    </Empty>
  );
  return (
    <Page title="Runs" about="The newest first.">
      <search className="row filters">
        <Field label="Workflow">
          <select {...bound('workflow')}>
            <option value="">All</option>
            {[...new Set([...served, ...(workflow ? [workflow] : [])])].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field label="Status">
          <select {...bound('status')}>
            <option value="">Any</option>
            {Object.entries(STATUSES).map(
              ([code, { word }]) =>
                code !== 'DISABLED' && (
                  <option key={code} value={code}>
                    {code === 'NOTSTARTED' ? 'Queued' : word}
                  </option>
                ),
            )}
          </select>
        </Field>
        <Field label="From">
          <input type="date" max="9999-12-31" {...bound('from')} />
        </Field>
        <Field label="To">
          <input type="date" max="9999-12-31" {...bound('to')} />
        </Field>
        {isFiltered && (
          <Link href="/runs" className="button">
            Clear
          </Link>
        )}
      </search>
      <Loaded query={runs}>
        {({ runs, next }) => (
          <>
            <RunTable label="Runs" runs={runs} empty={empty} />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
