import { Boxes, CirclePause, CirclePlay } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'wouter';
import { type Answer, at, call, useGet } from '../api.ts';
import { useChoices } from '../location.ts';
import { parentOf } from '../runs/paths.ts';
import { RunTable } from '../runs/table.tsx';
import { useMay } from '../session.ts';
import { Ask, useAction } from '../ui/action.tsx';
import { Page, Section } from '../ui/page.tsx';
import { EditButton, Problems } from '../ui/problems.tsx';
import { Empty, Fault, Loaded } from '../ui/states.tsx';
import { Table, Value } from '../ui/table.tsx';
import { Moment } from '../ui/time.tsx';
import { Backfill } from './backfill.tsx';
import { holdsTasks, Levels, TaskGraph } from './graph.tsx';
import { Flags, startsOf } from './list.tsx';
import { Start } from './start.tsx';

type Props = { workflow: Answer<'getWorkflow'> };

function Tasks({ workflow: { name, graph } }: Props): ReactNode {
  const [{ task: selected, in: level = parentOf(selected ?? '') }, choose] = useChoices();
  const setLevel = (path: string): void => choose({ in: path });
  const task = graph.find(({ path }) => path === selected);
  const links = task?.after.map(({ from, condition }) => (condition ? `${from} (${condition})` : from)) ?? [];
  return (
    <div className="card diagram">
      <Levels top={name} level={level} onOpen={setLevel} />
      <TaskGraph
        graph={graph}
        level={level}
        selected={selected}
        onSelect={(path) => choose({ task: path, in: level })}
        onOpen={setLevel}
      />
      <footer className="row">
        {task ? (
          <span className="facts">
            <strong>{task.path}</strong> <span>{task.kind}</span>
            {links.length > 0 && <span>after {links.join(task.join === 'any' ? ' or ' : ' and ')}</span>}
            {task.description && <span>{task.description}</span>}
          </span>
        ) : (
          <span className="facts">Choose a task to read about it.</span>
        )}
        {task && task.path !== level && holdsTasks(graph, task.path) && (
          <button type="button" onClick={() => setLevel(task.path)}>
            <Boxes /> Show its tasks
          </button>
        )}
      </footer>
    </div>
  );
}

function Variables({ workflow: { name, variables } }: Props): ReactNode {
  const saved = new Map(Object.entries(useGet<'getSavedVariables'>(at`workflows/${name}/variables`).data ?? {}));
  const isOperator = useMay()('operator');
  const declared = new Set(variables.map((variable) => variable.name.toLowerCase()));
  // Sessions save their mappings' variables and sequences here too.
  const others = [...saved.keys()].filter((key) => !declared.has(key));
  const rows: ({ name: string } & Partial<(typeof variables)[number]>)[] = [
    ...variables,
    ...others.map((key) => ({ name: key })),
  ];
  const savedOf = (variable: string) => saved.get(variable.toLowerCase());
  return (
    rows.length > 0 && (
      <Section title="Variables">
        <Table
          label="Variables"
          rows={rows}
          keyOf={(row) => row.name}
          columns={[
            {
              title: 'Variable',
              cell: (row) => (
                <>
                  {row.name}
                  <p className="hint">{row.description}</p>
                </>
              ),
            },
            {
              title: 'Type',
              cell: ({ type, required, persistent }) =>
                [type, required && 'required', persistent && 'persistent'].filter(Boolean).join(', '),
            },
            {
              title: 'Declared value',
              cell: ({ default: usual }) => (typeof usual === 'string' ? <Value of={usual} /> : '–'),
            },
            {
              title: 'Saved value',
              cell: (row) => (savedOf(row.name) === undefined ? '–' : <Value of={savedOf(row.name) ?? null} />),
            },
            isOperator && {
              title: '',
              look: 'actions',
              cell: (row) =>
                savedOf(row.name) !== undefined && (
                  <Ask
                    button="Reset"
                    title={`Reset ${row.name}?`}
                    verb="Reset"
                    act={() => call('DELETE', at`workflows/${name}/variables?variable=${row.name}`)}
                  >
                    <p>Its saved value is forgotten, and the next run starts from the declared one.</p>
                  </Ask>
                ),
            },
          ]}
        />
      </Section>
    )
  );
}

function Shown({ workflow }: Props): ReactNode {
  const { name, file, description, schedule, triggers, paused, nextAt, stale, refusal, problems } = workflow;
  const pause = useAction(() => call('PUT', at`workflows/${name}/paused`, { paused: !paused }));
  const controls = useMay()('operator') && (
    <>
      {(schedule || triggers.length > 0 || paused) && (
        <button type="button" onClick={() => pause.mutate()}>
          {paused ? (
            <>
              <CirclePlay /> Unpause
            </>
          ) : (
            <>
              <CirclePause /> Pause
            </>
          )}
        </button>
      )}
      {schedule && <Backfill workflow={workflow} />}
      <Start workflow={workflow} />
    </>
  );
  const about = (
    <>
      <p>{description}</p>
      <div className="facts">
        <Flags workflow={workflow} />
        <span>{startsOf(workflow)}</span>
        {nextAt && (
          <span>
            Next: <Moment at={nextAt} />
          </span>
        )}
        <code>{file}</code>
      </div>
    </>
  );
  return (
    <Page
      title={name}
      about={about}
      actions={
        <>
          <EditButton file={file} />
          {controls}
        </>
      }
    >
      <Fault error={pause.error ?? refusal} />
      {stale && <Fault error="Its files have errors. Until they are mended, its last good version is shown and run." />}
      <Problems problems={problems} />
      <Tasks workflow={workflow} />
      <Section title="Latest runs" aside={<Link href={at`/runs?workflow=${name}`}>All its runs</Link>}>
        <Loaded query={useGet<'listRuns'>(at`runs?workflow=${name}&limit=8`)}>
          {({ runs }) => (
            <RunTable
              label="Latest runs"
              runs={runs}
              empty={<Empty title="It has not run yet">{controls && 'Press Run to start it.'}</Empty>}
            />
          )}
        </Loaded>
      </Section>
      <Variables workflow={workflow} />
    </Page>
  );
}

export default function Workflow(): ReactNode {
  const { name = '' } = useParams();
  return (
    <Loaded query={useGet<'getWorkflow'>(at`workflows/${name}`)}>
      {(workflow) => <Shown key={name} workflow={workflow} />}
    </Loaded>
  );
}
