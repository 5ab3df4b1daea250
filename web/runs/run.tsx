import './run.css';
import type { ReactNode } from 'react';
import { Link, Redirect, useParams } from 'wouter';
import { at } from '../api.ts';
import type { CanvasNode } from '../canvas/canvas.tsx';
import { useChoices } from '../location.ts';
import { useMay } from '../session.ts';
import { Page } from '../ui/page.tsx';
import { EditButton } from '../ui/problems.tsx';
import { Loaded } from '../ui/states.tsx';
import { STATUSES, type Status } from '../ui/status.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { hasDuration, Moment, Took } from '../ui/time.tsx';
import { holdsTasks, Levels, TaskGraph } from '../workflows/graph.tsx';
import { Controls } from './controls.tsx';
import { Inspector } from './inspector.tsx';
import { type Details, type LiveRun, useDetails, useLiveRun } from './live.ts';
import { culpritsIn, drawnAs, isHook, isRound, parentOf } from './paths.ts';
import { RunStatus, starterOf } from './table.tsx';
import { Timeline } from './timeline.tsx';

const VIEWS = ['Graph', 'Timeline'];

function lookOf({ tasks, progress }: LiveRun, path: string): Partial<CanvasNode> {
  const task = tasks.get(path);
  const status = task?.status ?? 'NOTSTARTED';
  const { word, icon: Icon, tone } = STATUSES[status];
  const rows = status === 'STARTED' ? progress.get(path)?.rows : task?.rowsWritten;
  const figure = rows
    ? `${rows.toLocaleString('en', { notation: 'compact' })} rows`
    : task && hasDuration(task) && <Took of={task} />;
  return {
    tone: tone === 'plain' ? undefined : tone,
    isMuted: tone === 'plain',
    badge: <Icon />,
    caption: (
      <>
        {word}
        {figure && <> · {figure}</>}
      </>
    ),
    width: 228,
  };
}

function Tally({ run }: { run: LiveRun }): ReactNode {
  const counts = new Map<Status, number>();
  for (const [path, { status }] of run.tasks) {
    if (!isHook(path) && !isRound(path)) counts.set(status, (counts.get(status) ?? 0) + 1);
  }
  return (
    <span className="facts tally">
      {Object.entries(STATUSES).map(
        ([status, { word, tone, icon: Icon }]) =>
          counts.has(status as Status) && (
            <span key={status} className={tone}>
              <Icon /> {counts.get(status as Status)?.toLocaleString()} {word.toLowerCase()}
            </span>
          ),
      )}
    </span>
  );
}

function Shown({ run, details }: { run: LiveRun; details: Details }): ReactNode {
  const [{ view = 'Graph', ...choices }, choose] = useChoices();
  const { graph, summary } = details;
  const hasFailed = run.status === 'FAILED' || run.status === 'SUSPENDED';
  const path = choices.task ?? (hasFailed ? culpritsIn(run.tasks)[0] : undefined) ?? '';
  const level = choices.in ?? parentOf(drawnAs(path));
  const roundsOf = (loop: string): string[] =>
    [...run.tasks.keys()].filter((each) => isRound(each) && parentOf(each) === loop);
  const select = (task = ''): void => choose({ task, in: task ? undefined : level });
  function open(holder: string): void {
    const rounds = roundsOf(holder);
    const inner = rounds.find((round) => run.tasks.get(round)?.status !== 'SUCCEEDED') ?? rounds[0] ?? holder;
    choose({ view: undefined, task: inner, in: inner });
  }
  const rounds = isRound(level) ? roundsOf(parentOf(level)).length : 0;
  return (
    <Page
      fills
      title={run.workflow}
      about={
        <div className="facts">
          <span role="status">
            <RunStatus run={run} />
          </span>
          {run.startedAt && <Moment at={run.startedAt} />}
          {hasDuration(run) && (
            <span>
              <Took of={run} />
            </span>
          )}
          <span>{starterOf(summary.trigger)}</span>
          <code>{run.id}</code>
          <Link href={at`/workflows/${run.workflow}`}>Workflow</Link>
        </div>
      }
      actions={
        <>
          <EditButton file={details.file} />
          {useMay()('operator') && <Controls run={run} events={details.events} />}
        </>
      }
    >
      <div className="card run-view">
        <header className="row">
          <Tabs label="View" tabs={VIEWS} chosen={view} onChoose={(chosen) => choose({ view: chosen })} />
          {view === 'Graph' && <Levels top={run.workflow} level={level} onOpen={open} />}
          {view === 'Graph' && rounds > 1 && (
            <label className="hint">
              Item{' '}
              <input
                key={parentOf(level)}
                type="number"
                min={1}
                max={rounds}
                defaultValue={/(\d+)\]$/.exec(level)?.[1]}
                onChange={({ target }) =>
                  target.value && target.validity.valid && open(`${parentOf(level)}[${target.valueAsNumber}]`)
                }
              />{' '}
              of {rounds.toLocaleString()}
            </label>
          )}
          <Tally run={run} />
        </header>
        <div role="tabpanel" aria-label={view}>
          {view === 'Timeline' ? (
            <Timeline run={run} attempts={details.attempts} selected={path} onSelect={select} />
          ) : (
            <TaskGraph
              graph={graph}
              level={level}
              selected={drawnAs(path)}
              onSelect={select}
              onOpen={open}
              look={(each) => lookOf(run, each)}
            />
          )}
        </div>
      </div>
      <Inspector
        run={run}
        details={details}
        path={path}
        onSelect={select}
        onOpen={path !== level && holdsTasks(graph, path) && (() => open(path))}
      />
    </Page>
  );
}

function Followed({ id }: { id: string }): ReactNode {
  const run = useLiveRun(id);
  return (
    <Loaded query={useDetails(id, run)}>
      {(details) =>
        details.summary.id !== id ? (
          <Redirect replace to={at`/runs/${details.summary.id}`} />
        ) : (
          run && <Shown run={run} details={details} />
        )
      }
    </Loaded>
  );
}

export default function Run(): ReactNode {
  const { id = '' } = useParams();
  return <Followed key={id} id={id} />;
}
