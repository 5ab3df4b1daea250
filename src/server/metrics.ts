import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Service } from '../runtime/serving/service.ts';

type Tally = Map<string, { labels: Record<string, string>; count: number; seconds: number }>;

function add(tally: Tally, labels: Record<string, string>, milliseconds: number): void {
  const key = Object.values(labels).join(' ');
  const entry = tally.get(key) ?? { labels, count: 0, seconds: 0 };
  entry.count++;
  entry.seconds += milliseconds / 1000;
  tally.set(key, entry);
}

/** Counts from the start, and loads Prometheus's client only if something asks. */
export class Metrics {
  private readonly requests: Tally = new Map();
  private readonly runs: Tally = new Map();
  private registry: Registry | undefined;

  constructor(private readonly service: Service) {
    service.reactions.on('runs', (runs) => {
      for (const { workflow, status, startedAt, endedAt } of runs) {
        if (endedAt !== null) add(this.runs, { workflow, status }, endedAt - (startedAt ?? endedAt));
      }
    });
  }

  countRequest(route: string, status: number, milliseconds: number): void {
    add(this.requests, { route, status: String(status) }, milliseconds);
  }

  text(): Promise<string> {
    this.registry ??= this.register();
    return this.registry.metrics();
  }

  private register(): Registry {
    const register = new Registry();
    const { dispatcher, definitions } = this.service;
    const counter = (
      name: string,
      help: string,
      labelNames: string[],
      tally: Tally,
      field: 'count' | 'seconds',
    ): Counter =>
      new Counter({
        name: `millrace_${name}_total`,
        help,
        labelNames,
        registers: [register],
        collect() {
          this.reset();
          for (const entry of tally.values()) this.inc(entry.labels, entry[field]);
        },
      });
    const gauge = (name: string, help: string, read: () => number | Promise<number>): Gauge =>
      new Gauge({
        name: `millrace_${name}`,
        help,
        registers: [register],
        async collect() {
          this.set(await read());
        },
      });
    counter('runs', 'Runs that have ended.', ['workflow', 'status'], this.runs, 'count');
    counter('run_seconds', 'The time that they took.', ['workflow', 'status'], this.runs, 'seconds');
    counter('requests', 'Requests answered.', ['route', 'status'], this.requests, 'count');
    counter('request_seconds', 'The time that they took.', ['route', 'status'], this.requests, 'seconds');
    gauge('runs_running', "The server's running runs.", async () => (await dispatcher.counts()).running);
    gauge('runs_waiting', 'Runs that wait for their turn.', async () => (await dispatcher.counts()).waiting);
    gauge('definition_errors', 'Errors in the files.', () => definitions.errors.length);
    collectDefaultMetrics({ register });
    return register;
  }
}
