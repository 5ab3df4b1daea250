// A Gantt chart: a row for each task, and a bar for each attempt.
import { type ReactNode, useState } from 'react';
import { matching, Search } from '../ui/search.tsx';
import { Empty } from '../ui/states.tsx';
import { STATUSES, StatusBadge } from '../ui/status.tsx';
import { useFirst } from '../ui/table.tsx';
import { formatDuration, type Span, Took, useNow } from '../ui/time.tsx';
import type { Details, LiveRun } from './live.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 6, 12, 24].map((count) => count * HOUR),
];
const MOST_TICKS = 7;

interface Props {
  run: LiveRun;
  attempts: Details['attempts'];
  selected: string;
  onSelect(path: string): void;
}

export function Timeline({ run, attempts, selected, onSelect }: Props): ReactNode {
  const [wanted, setWanted] = useState('');
  const now = useNow(run.live && 500);
  const timeOf = (at: string | null, otherwise: number): number => (at ? Date.parse(at) : otherwise);
  const tasks = [...run.tasks]
    .filter(([path, { status }]) => matching(wanted, path, STATUSES[status].word))
    .sort(([, a], [, b]) => timeOf(a.startedAt, now) - timeOf(b.startedAt, now));
  const [shown, more] = useFirst(tasks);

  const first = timeOf(run.startedAt, now);
  const lastKnown = [...run.tasks.values()].reduce(
    (last, task) => Math.max(last, timeOf(task.endedAt ?? task.startedAt, 0)),
    first,
  );
  const last = run.live ? Math.max(now, lastKnown) : timeOf(run.endedAt, lastKnown);
  const length = Math.max(1, last - first);
  const step =
    STEPS.find((each) => length / each < MOST_TICKS) ?? Math.ceil(length / MOST_TICKS / 24 / HOUR) * 24 * HOUR;
  const ticks = Array.from({ length: Math.ceil((length * 0.93) / step) }, (_, index) => index * step);
  const share = (milliseconds: number): string => `${(100 * milliseconds) / length}%`;
  const placeOf = ({ startedAt, endedAt }: Span) => ({
    left: share(timeOf(startedAt, first) - first),
    width: share(timeOf(endedAt, last) - timeOf(startedAt, first)),
  });

  return (
    <section className="timeline" aria-label="Timeline">
      <header>
        <Search label="Find a task or a status" value={wanted} onChange={setWanted} />
        <span className="track">
          {ticks.map((tick) => (
            <small key={tick} style={{ left: share(tick) }}>
              {tick && formatDuration(tick).replace(/ 0 \w+$/, '')}
            </small>
          ))}
        </span>
      </header>
      {shown.map(([path, task]) => {
        // The attempts are read less often than the task, which has the last word on the latest.
        const tried = (Object.hasOwn(attempts, path) && attempts[path]) || [];
        const latest = {
          ...task,
          startedAt: tried[task.attempts - 1]?.startedAt ?? tried.at(-1)?.endedAt ?? task.startedAt,
        };
        const bars = task.startedAt ? [...tried.slice(0, Math.max(0, task.attempts - 1)), latest] : [];
        return (
          <button key={path} type="button" aria-pressed={path === selected} onClick={() => onSelect(path)}>
            <span className="clipped" title={path}>
              {path}
            </span>
            <span>
              <StatusBadge status={task.status} />
            </span>
            <span className="track" style={{ backgroundSize: share(step) }}>
              {[...bars.entries()].map(([index, bar]) => (
                <i
                  key={index}
                  className={STATUSES[bar.status].tone}
                  style={placeOf(bar)}
                  title={`Attempt ${index + 1}: ${STATUSES[bar.status].word}`}
                />
              ))}
            </span>
            <small>
              <Took of={task} />
            </small>
          </button>
        );
      })}
      {more}
      {tasks.length === 0 && <Empty title={wanted ? 'No task matches' : 'No task has started yet'} />}
    </section>
  );
}
