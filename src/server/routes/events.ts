import { setTimeout as sleep } from 'node:timers/promises';
import { readDocument } from '../../runtime/history.ts';
import type { Service } from '../../runtime/serving/service.ts';
import type { RunSummary } from '../../store/store.ts';
import { summaryOf } from '../documents.ts';
import { EVENT_STREAM, type EventStream, openEventStream } from '../event-stream.ts';
import { route } from '../route.ts';
import { runOf } from './runs.ts';

const SHORTEST_REST = 200;
/** Watching a large run may take this share of the server's time. */
const SHARE = 0.05;

/** The run may be in any process, so this looks at the store, and sends what has changed. */
async function followRun(service: Service, id: string, stream: EventStream): Promise<void> {
  const sent = new Map<string, string>();
  const changed = <Value>(key: string, value: Value): boolean => {
    const text = JSON.stringify(value);
    return sent.get(key) !== text && Boolean(sent.set(key, text));
  };
  const changedOf = (part: object): object =>
    Object.fromEntries(Object.entries(part).filter(([path, task]) => changed(`task ${path}`, task)));
  for (let seen: RunSummary | undefined; ; ) {
    const began = performance.now();
    const run = await runOf(service, id);
    if (run.live || seen?.changed !== run.changed || seen.live) {
      const { tasks, hooks, ...rest } = await readDocument(service.store, run);
      const news = { tasks: changedOf(tasks), hooks: changedOf(hooks) };
      const head = { ...rest, live: run.live };
      if (changed('run', head) || Object.keys({ ...news.tasks, ...news.hooks }).length > 0)
        stream.send('run', { ...head, ...news });
      const progress = Object.fromEntries(await service.dispatcher.progressOf(id));
      if (changed('progress', progress)) stream.send('progress', progress);
    }
    seen = run;
    await sleep(Math.max(SHORTEST_REST, (performance.now() - began) / SHARE), 0, { signal: stream.closed });
  }
}

export const eventRoutes = [
  route({
    id: 'streamEvents',
    method: 'GET',
    path: '/events',
    summary:
      'Server-sent events: "runs" with the summaries of those whose status has changed, and "definitions" when files have.',
    role: 'viewer',
    answer: EVENT_STREAM,
    handle(exchange) {
      const { reactions, definitions } = exchange.service;
      const stream = openEventStream(exchange);
      const onRuns = (runs: RunSummary[]): void => stream.send('runs', runs.map(summaryOf));
      const onFiles = (): void => stream.send('definitions', {});
      reactions.on('runs', onRuns);
      definitions.on('changed', onFiles);
      stream.closed.addEventListener('abort', () => {
        reactions.off('runs', onRuns);
        definitions.off('changed', onFiles);
      });
    },
  }),
  route({
    id: 'streamRun',
    method: 'GET',
    path: '/runs/:id/events',
    summary:
      'Server-sent events: "run" with its document and "live", at first whole and then with only the tasks that changed; "progress" with rows by task.',
    role: 'viewer',
    answer: EVENT_STREAM,
    async handle(exchange) {
      const { id } = await runOf(exchange.service, exchange.params.id);
      const stream = openEventStream(exchange);
      followRun(exchange.service, id, stream).catch(stream.end);
    },
  }),
];
