// One page of a log at a time, so that its size does not matter. The last page follows a live run.
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ArrowDownToLine, ArrowUpToLine, ChevronDown, ChevronUp, Download } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { type Answer, apiUrl, at, call, withQuery } from '../api.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import type { LiveRun } from './live.ts';

type Entry = Answer<'readLog'>['entries'][number];
type Place = { after?: number; before?: number };

const POLL = 700;
const LINES_IN_BLOCK = 200;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** The browser lays out only the blocks that are in view. */
function Text({ text }: { text: string }): ReactNode {
  const lines = text.split('\n');
  if (lines.length <= LINES_IN_BLOCK) return <pre>{text}</pre>;
  const starts = Array.from({ length: Math.ceil(lines.length / LINES_IN_BLOCK) }, (_, index) => index * LINES_IN_BLOCK);
  return starts.map((start) => {
    const block = lines.slice(start, start + LINES_IN_BLOCK);
    return (
      <pre key={start} className="block" style={{ containIntrinsicBlockSize: `auto ${block.length}lh` }}>
        {`${block.join('\n')}\n`}
      </pre>
    );
  });
}

function Line({ entry, shownTask }: { entry: Entry; shownTask: string }): ReactNode {
  const { at: time, task, attempt, text } = entry;
  const source = `${task === shownTask ? '' : task}${attempt > 1 ? ` #${attempt}` : ''}`;
  return (
    <div className="entry">
      <time title={time ?? ''}>{time && clock.format(new Date(time))}</time>
      <span title={source}>{source}</span>
      <div>
        <Text text={text} />
      </div>
    </div>
  );
}

export function Log({ run: { id, live, endedAt }, task }: { run: LiveRun; task: string }): ReactNode {
  const [place, setPlace] = useState<Place>({});
  const [isFollowing, setFollowing] = useState(true);
  const view = useRef<HTMLDivElement>(null);
  const isLast = place.after === undefined && place.before === undefined;
  const page = useQuery({
    queryKey: ['log', id, task, place],
    queryFn: ({ signal }) =>
      call<'readLog'>('GET', withQuery(at`runs/${id}/log`, { task, ...place }), undefined, signal),
    placeholderData: keepPreviousData,
    refetchInterval: live && isLast && isFollowing && POLL,
    refetchOnWindowFocus: isFollowing,
    gcTime: 0,
  });
  const { entries = [], hasEarlier, hasLater } = page.data ?? {};
  const { refetch, isPlaceholderData } = page;

  // A run's last lines come after the last poll.
  const stage = `${live} ${endedAt}`;
  const readAt = useRef(stage);
  useEffect(() => {
    if (!isFollowing || readAt.current === stage) return;
    readAt.current = stage;
    void refetch();
  }, [stage, isFollowing, refetch]);

  useLayoutEffect(() => {
    if (entries.length > 0 && !isPlaceholderData)
      view.current?.scrollTo({ top: place.after === undefined ? view.current.scrollHeight : 0 });
  }, [entries, place, isPlaceholderData]);

  const moves = [
    ['First', ArrowUpToLine, hasEarlier, { after: 0 }],
    ['Earlier', ChevronUp, hasEarlier, { before: entries[0]?.number }],
    ['Later', ChevronDown, hasLater, { after: entries.at(-1)?.number }],
    [live ? 'Follow' : 'Last', ArrowDownToLine, hasLater || !isFollowing, {}],
  ] as const;
  const lastTop = useRef(0);
  /** Only scrolling up stops the following: the log also grows when a block is first laid out. */
  function scrolled({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight < 40) setFollowing(isLast);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
  }
  function go(to: Place): void {
    setPlace(to);
    setFollowing(Object.keys(to).length === 0);
  }
  return (
    <Loaded query={page}>
      {() =>
        entries.length === 0 ? (
          <Empty title={live ? 'Nothing is logged yet' : 'Nothing was logged'}>
            {live && 'Lines show here as they come.'}
          </Empty>
        ) : (
          <div className="paged">
            <div
              ref={view}
              role="log"
              aria-label="Log"
              aria-live="off"
              // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
              tabIndex={0}
              onScroll={({ currentTarget }) => scrolled(currentTarget)}
            >
              {entries.map((entry) => (
                <Line key={entry.number} entry={entry} shownTask={task} />
              ))}
            </div>
            <footer className="row">
              {moves.map(([name, Icon, isPossible, to]) => (
                <button
                  key={Icon.displayName}
                  type="button"
                  className="quiet"
                  disabled={!isPossible}
                  onClick={() => go(to)}
                >
                  <Icon /> {name}
                </button>
              ))}
              <a
                className="button quiet"
                download={`${id}${task && `-${task}`}.log`}
                href={apiUrl(withQuery(at`runs/${id}/log.txt`, { task }))}
              >
                <Download /> Download
              </a>
            </footer>
          </div>
        )
      }
    </Loaded>
  );
}
