import { CalendarRange } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { at, call } from '../api.ts';
import { Ask, type Fields } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Parameters, paramsOf, type Workflow } from './parameters.tsx';

export function Backfill({ workflow: { name, variables, timeZone } }: { workflow: Workflow }): ReactNode {
  const fill = (fields: Fields) =>
    call<'backfill'>('POST', at`workflows/${name}/backfill`, {
      from: fields.from,
      to: fields.to,
      params: paramsOf(fields),
    });
  return (
    <Ask
      button={
        <>
          <CalendarRange /> Backfill
        </>
      }
      title={`Backfill ${name}`}
      verb="Queue the runs"
      act={fill}
      result={({ runs: { length } }) =>
        length === 0 ? (
          <p>The schedule has no slot in that range, so nothing was queued.</p>
        ) : (
          <p>
            Queued {length.toLocaleString()} {length === 1 ? 'run' : 'runs'}.{' '}
            <Link href={at`/runs?workflow=${name}`}>Follow them</Link>
          </p>
        )
      }
    >
      <p>Queues a run for each slot of the schedule in these days, both included, in {timeZone}.</p>
      <div className="pair">
        <Field label="From">
          <input name="from" type="date" required />
        </Field>
        <Field label="To">
          <input name="to" type="date" required />
        </Field>
      </div>
      <Parameters variables={variables} />
    </Ask>
  );
}
