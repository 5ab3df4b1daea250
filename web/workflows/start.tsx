// The forms that start runs.
import { useMutation } from '@tanstack/react-query';
import { CalendarRange, Play } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { type Answer, at, call } from '../api.ts';
import { Variables } from '../runs/values.tsx';
import { useMay } from '../session.ts';
import { Ask, type Fields, fieldsOf } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Fault } from '../ui/states.tsx';

type Workflow = Answer<'getWorkflow'>;

const PARAM = 'param:';
const MOST_NAMED = 20;

/** A field that is left empty gives nothing, so the variable keeps its usual value. */
function paramsOf({ others = '', ...fields }: Fields): Fields {
  const lines = others.split(/\r?\n/).filter((line) => line.trim() !== '');
  const pairs = lines.map((line) => {
    const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/.exec(line) ?? [];
    if (name === undefined) throw new Error(`"${line}" is not a parameter. Write name=value.`);
    return [name, value];
  });
  const declared = Object.entries(fields).filter(([name, value]) => name.startsWith(PARAM) && value !== '');
  return Object.fromEntries([...pairs, ...declared.map(([name, value]) => [name.slice(PARAM.length), value])]);
}

function callOf(fields: Fields): object {
  const { task, reach = 'task', scheduledFor, paramFile } = fields;
  return {
    params: paramsOf(fields),
    [reach]: task || undefined,
    for: scheduledFor || undefined,
    paramFile: paramFile || undefined,
  };
}

function Parameters({ variables }: Pick<Workflow, 'variables'>): ReactNode {
  const isEditor = useMay()('editor');
  // A required value may come from a parameter file, so the server is the judge of what is missing.
  return variables
    .filter(({ type }) => isEditor || (type !== 'sql' && type !== 'shell'))
    .map(({ name, type, description, required, persistent, default: usual }) => (
      <Field
        key={name}
        label={name}
        hint={[required && 'Required', type !== 'untyped' && type, description].filter(Boolean).join(' · ')}
      >
        <input
          name={PARAM + name}
          placeholder={persistent ? 'Its saved value' : (usual ?? '')}
          autoComplete="off"
          aria-required={required}
        />
      </Field>
    ));
}

function OtherParameters(): ReactNode {
  return (
    <Field
      label="Other parameters"
      hint={`One name=value a line${useMay()('editor') ? ', such as $InputFile1=data/in.csv' : ''}.`}
    >
      <textarea name="others" rows={2} />
    </Field>
  );
}

function DryRun({ name }: { name: string }): ReactNode {
  const { mutate, reset, data, error, isPending } = useMutation({
    mutationFn: async (fields: Fields) => call<'planRun'>('POST', at`workflows/${name}/dry-run`, callOf(fields)),
  });
  const button = useRef<HTMLButtonElement>(null);
  // An answer goes as soon as a field changes.
  useEffect(() => {
    const form = button.current?.form;
    form?.addEventListener('input', reset);
    return () => form?.removeEventListener('input', reset);
  }, [reset]);
  useEffect(() => {
    if (data || error) button.current?.scrollIntoView();
  }, [data, error]);
  const tasks = data?.tasks.filter(({ disabled }) => !disabled).map(({ path }) => path) ?? [];
  return (
    <>
      <div className="row">
        <button
          type="button"
          ref={button}
          onClick={({ currentTarget: { form } }) => form && !isPending && mutate(fieldsOf(form))}
        >
          Dry run
        </button>
        <span className="hint">Shows the tasks and values, and starts nothing.</span>
      </div>
      <Fault error={error} />
      {data && (
        <>
          <p>
            <strong>Tasks:</strong> {tasks.slice(0, MOST_NAMED).join(', ')}
            {tasks.length > MOST_NAMED && ` and ${tasks.length - MOST_NAMED} more`}
          </p>
          <Variables variables={data.values} />
        </>
      )}
    </>
  );
}

export function Start({ workflow: { name, variables, graph, timeZone } }: { workflow: Workflow }): ReactNode {
  const [, navigate] = useLocation();
  async function start(fields: Fields): Promise<void> {
    const { id } = await call<'startRun'>('POST', at`workflows/${name}/runs`, callOf(fields));
    navigate(at`/runs/${id}`);
  }
  return (
    <Ask
      button={
        <>
          <Play /> Run
        </>
      }
      look="primary"
      title={`Run ${name}`}
      verb="Start"
      act={start}
    >
      <Parameters variables={variables} />
      <details>
        <summary>More options</summary>
        <div className="stack">
          <div className="pair">
            <Field label="Task">
              <select name="task">
                <option value="">All tasks</option>
                {graph.map(({ path }) => (
                  <option key={path}>{path}</option>
                ))}
              </select>
            </Field>
            <Field label="With">
              <select name="reach">
                <option value="task">No others</option>
                <option value="from">Those after it</option>
              </select>
            </Field>
          </div>
          <Field label="Scheduled for" hint={`A date or a time, in ${timeZone}. Default: now.`}>
            <input name="scheduledFor" placeholder="2030-01-31 02:00" />
          </Field>
          {useMay()('editor') && (
            <Field label="Parameter file" hint="On the server, from the project's folder.">
              <input name="paramFile" />
            </Field>
          )}
          <OtherParameters />
        </div>
      </details>
      <DryRun name={name} />
    </Ask>
  );
}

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
