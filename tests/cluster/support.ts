import { Client, Connection } from '@temporalio/client';
import { onTestFinished, test, vi } from 'vitest';
import { newCluster } from '../support/cluster.ts';
import { queryPostgres } from '../support/postgres-server.ts';
import { project } from '../support/project.ts';

export const soon = (check) => vi.waitUntil(check, { timeout: 50_000, interval: 100 });

/** One test of several that mostly wait for time-outs. Vitest's concurrent tests would clear up after each other. */
export function together(scenarios) {
  test(Object.keys(scenarios).join('; '), async () => {
    const outcomes = await Promise.allSettled(Object.values(scenarios).map((scenario) => scenario()));
    const faults = outcomes.flatMap(({ reason }) => reason ?? []);
    if (faults.length > 0) throw new AggregateError(faults);
  });
}

export async function untilReady(worker) {
  await soon(() => worker.output().includes('is ready') || worker.child.exitCode !== null);
  if (worker.child.exitCode !== null) throw new Error(worker.output());
}

/** A project on a cluster of its own, whose workers the test starts. */
export function clustered(files, variables = newCluster()) {
  const folder = project({ 'millrace.yaml': '{}', ...files }, { hasWorkers: false });
  const start = (args, env = {}) => folder.start(args, { env: { ...variables, ...env } });
  const millrace = (...args) => start(args).ended;
  const started = new Map();

  async function worker(name, ...args) {
    const process = start(['worker', '--name', name, ...args], { WORKER: name });
    started.set(name, process);
    await untilReady(process);
    return process;
  }

  /** As `workers --json` has it, without a process for each look. */
  async function roster() {
    const rows = await queryPostgres(variables.MILLRACE_STORE, 'SELECT details FROM millrace.workers');
    return rows.map(({ details }) => JSON.parse(details));
  }

  /** The process of a worker that runs such work, once one does. */
  async function workerOf(isWanted = (work) => !work.isPart) {
    const { name } = await soon(async () => (await roster()).find(({ running }) => running.some(isWanted)));
    return started.get(name);
  }

  async function temporal() {
    const connection = await Connection.connect({ address: variables.MILLRACE_TEMPORAL });
    onTestFinished(() => connection.close());
    return new Client({ connection });
  }

  /** The events of each of a run's executions, with payloads as text. */
  async function histories(id) {
    const client = await temporal();
    const asText = (_, value) => (value?.data && value.metadata ? Buffer.from(value.data, 'base64').toString() : value);
    const found = await soon(async () => {
      const all = [];
      for await (const each of client.workflow.list()) if (each.workflowId.includes(id)) all.push(each);
      return all.some(({ status }) => status.name === 'COMPLETED') && all;
    });
    const fetch = ({ workflowId, runId }) => client.workflow.getHandle(workflowId, runId).fetchHistory();
    return (await Promise.all(found.map(fetch))).map(({ events }) => JSON.parse(JSON.stringify(events, asText)));
  }

  const workers = (...names) => Promise.all(names.map((name) => worker(name)));
  const lines = (name) => (folder.has(name) ? folder.read(name).split('\n').slice(0, -1) : []);
  return { ...folder, variables, start, millrace, worker, workers, roster, workerOf, temporal, histories, lines };
}

export const GATED =
  'echo $WORKER >> began; until [ -e go -o ! -e millrace.yaml ]; do sleep 0.05; done; echo $WORKER >> ended';
