// The form that starts a run.
import { useMutation } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import { useLocation } from 'wouter';
import { at, call } from '../api.ts';
import { Variables } from '../runs/values.tsx';
import { useMay } from '../session.ts';
import { Ask, type Fields, fieldsOf } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Fault } from '../ui/states.tsx';
import { OtherParameters, Parameters, paramsOf, type Workflow } from './parameters.tsx';

const MOST_NAMED = 20;

function callOf(fields: Fields): object {
  const { task, reach = 'task', scheduledFor, paramFile } = fields;
  return {
    params: paramsOf(fields),
    [reach]: task || undefined,
    for: scheduledFor || undefined,
    paramFile: paramFile || undefined,
  };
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
