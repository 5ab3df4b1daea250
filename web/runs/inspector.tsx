// All about one task of a run, or about the run as a whole.
import { Boxes, Maximize2, Minimize2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useMay } from '../session.ts';
import { Empty, Fault } from '../ui/states.tsx';
import { StatusBadge } from '../ui/status.tsx';
import { Table, Value } from '../ui/table.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { hasDuration, Moment, Took } from '../ui/time.tsx';
import type { Details, LiveRun, Task } from './live.ts';
import { Log } from './log.tsx';
import { chainTo, parentOf } from './paths.ts';
import { Rejects } from './rejects.tsx';
import { Variables } from './values.tsx';

function Figures({ run, path, task }: { run: LiveRun; path: string; task: Task }): ReactNode {
  const progress = task.status === 'STARTED' && run.progress.get(path);
  const rows = Object.entries({ read: task.rowsRead, written: task.rowsWritten, rejected: task.rowsRejected });
  return (
    <span className="facts">
      {task.kind && <span>{task.kind}</span>}
      {hasDuration(task) && (
        <span>
          <Took of={task} />
        </span>
      )}
      {task.attempts > 1 && <span>{task.attempts} attempts</span>}
      {rows.some(([, count]) => count > 0) && (
        <span>{rows.map(([word, count]) => `${count.toLocaleString()} ${word}`).join(', ')}</span>
      )}
      {progress && (
        <span>
          <progress value={progress.fraction} aria-label="Progress" /> {progress.rows.toLocaleString()} rows
          {progress.label && (
            <>
              , now at <code>{progress.label}</code>
            </>
          )}
        </span>
      )}
    </span>
  );
}

function Attempts({ attempts }: { attempts: Details['attempts'][string] }): ReactNode {
  return (
    <Table
      label="Attempts"
      rows={attempts}
      empty={<Empty title="It has not been tried" />}
      columns={[
        { title: 'Attempt', look: 'tight', cell: (attempt) => attempts.indexOf(attempt) + 1 },
        { title: 'Status', look: 'tight', cell: ({ status }) => <StatusBadge status={status} /> },
        { title: 'Started', look: 'tight', cell: ({ startedAt }) => <Moment at={startedAt} /> },
        { title: 'Took', look: 'number', cell: (attempt) => <Took of={attempt} /> },
        { title: 'Error', cell: ({ error }) => <span className="value">{error}</span> },
      ]}
    />
  );
}

interface Props {
  run: LiveRun;
  details: Details;
  /** Empty for the whole run. */
  path: string;
  onSelect(path: string): void;
  /** If it holds tasks. */
  onOpen: (() => void) | false;
}

export function Inspector({ run, details, path, onSelect, onOpen }: Props): ReactNode {
  const [wanted, setWanted] = useState('Log');
  const [isTall, setTall] = useState(false);
  const task = run.tasks.get(path);
  const hooks = [...run.tasks].filter(([each]) => each.startsWith(`${path}:`) && parentOf(each) === path);
  const scopes = new Set(['', ...chainTo(path)]);
  const views = {
    Log: <Log key={path} run={run} task={path} />,
    Attempts: task && <Attempts attempts={details.attempts[path] ?? []} />,
    Outputs: task && (
      <Table
        label="Outputs"
        rows={Object.entries(task.outputs)}
        empty={<Empty title="No outputs">Values that a task hands to those after it show here.</Empty>}
        columns={[
          { title: 'Output', look: 'tight', cell: ([name]) => name },
          { title: 'Value', cell: ([, value]) => <Value of={value} /> },
        ]}
      />
    ),
    Rejects: useMay()('operator') && task?.kind === 'session' && task.rowsRejected > 0 && (
      <Rejects key={path} id={run.id} task={path} />
    ),
    Hooks: hooks.length > 0 && (
      <Table
        label="Hooks"
        rows={hooks}
        columns={[
          {
            title: 'Hook',
            look: 'tight',
            cell: ([hook]) => (
              <button type="button" className="link" onClick={() => onSelect(hook)}>
                {hook.slice(path.length + 1)}
              </button>
            ),
          },
          { title: 'Status', look: 'tight', cell: ([, { status }]) => <StatusBadge status={status} /> },
          { title: 'Took', look: 'number', cell: ([, hook]) => <Took of={hook} /> },
          { title: 'Error', cell: ([, { error }]) => <span className="value">{error}</span> },
        ]}
      />
    ),
    Variables: <Variables variables={details.variables.filter((variable) => !path || scopes.has(variable.task))} />,
  };
  const tabs = new Map(Object.entries(views).filter(([, view]) => view));
  const tab = tabs.has(wanted) ? wanted : 'Log';
  return (
    <section className={`card inspector ${isTall ? 'tall' : ''}`} aria-label={path ? `Task ${path}` : 'Whole run'}>
      <header className="row">
        <h2>{path || 'Whole run'}</h2>
        {path && <StatusBadge status={task?.status ?? 'NOTSTARTED'} />}
        {task ? (
          <Figures run={run} path={path} task={task} />
        ) : (
          <span className="facts">{!path && 'Choose a task to see its own log and results.'}</span>
        )}
        {onOpen && (
          <button type="button" onClick={onOpen}>
            <Boxes /> Show its tasks
          </button>
        )}
        <button
          type="button"
          className="quiet"
          aria-label={isTall ? 'Shrink' : 'Enlarge'}
          title={isTall ? 'Shrink' : 'Enlarge'}
          onClick={() => setTall(!isTall)}
        >
          {isTall ? <Minimize2 /> : <Maximize2 />}
        </button>
        {path && (
          <button
            type="button"
            className="quiet"
            aria-label="Show the whole run"
            title="Show the whole run"
            onClick={() => onSelect('')}
          >
            <X />
          </button>
        )}
      </header>
      <Fault error={path ? task?.error : run.error} />
      <Tabs label="About it" tabs={[...tabs.keys()]} chosen={tab} onChoose={setWanted} />
      <div role="tabpanel" aria-label={tab}>
        {tabs.get(tab)}
      </div>
    </section>
  );
}
