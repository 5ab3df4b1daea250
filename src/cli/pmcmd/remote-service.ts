import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../common/failure.ts';
import { parameterText } from '../../runtime/parameter-files.ts';
import type { Answer, RouteId } from '../../server/routes/list.ts';
import { ApiClient, answeredStatus, at, Unreachable } from '../api-client.ts';
import { Exit } from './exit.ts';
import type { Service } from './service.ts';

const DEFAULT_TIMEOUT = 180;
const RETRY = 500;
const REASONS: Record<number, Exit['reason']> = { 401: 'badLogin', 403: 'forbidden', 500: 'internal' };

function asExit(error: unknown): never {
  const reason = error instanceof Unreachable ? 'noConnection' : REASONS[answeredStatus(error) ?? 0];
  throw reason ? new Exit(reason, messageOf(error)) : error;
}

/** With a time-out of its own, a server that refuses the connection is tried again until then. */
async function connect(api: ApiClient, seconds: number | undefined): Promise<void> {
  const limit = (seconds || DEFAULT_TIMEOUT) * 1000;
  const [signal, lastTry] = [AbortSignal.timeout(limit), Date.now() + limit - 2 * RETRY];
  for (; ; await sleep(RETRY)) {
    try {
      await api.call('GET', 'runs?limit=1', undefined, signal);
      return;
    } catch (error) {
      if (signal.aborted) throw new Exit('timeout', `The server did not answer within ${limit / 1000} s.`);
      if (!(error instanceof Unreachable && seconds && Date.now() < lastTry)) asExit(error);
    }
  }
}

export async function remoteService(url: string, token: string | undefined, timeout?: number): Promise<Service> {
  if (!token) throw new Exit('badLogin', 'A server needs a token.', 'Set MILLRACE_TOKEN, or give it as the password.');
  const api = new ApiClient(url, token);
  await connect(api, timeout);
  const call = <Id extends RouteId>(method: string, path: string, body?: object): Promise<Answer<Id>> =>
    api.call<Id>(method, path, body).catch(asExit);
  const describe = (name: string): Promise<Answer<'getWorkflow'>> => call<'getWorkflow'>('GET', at`workflows/${name}`);
  return {
    folderOf: async (name) => (await describe(name)).folder ?? undefined,
    async runs(filter) {
      const query = Object.entries(filter).flatMap(([key, value]) => (value ? at`${key}=${value}` : []));
      return (await call<'listRuns'>('GET', `runs?${query.join('&')}`)).runs;
    },
    read: (id) => call<'getRun'>('GET', at`runs/${id}`),
    async start(name, { localParamFile: file, ...start }) {
      const sent = file ? { paramFile: basename(file), paramFileText: parameterText(file) } : {};
      return (await call<'startRun'>('POST', at`workflows/${name}/runs`, { ...start, ...sent })).id;
    },
    resume: async (id) => void (await call('POST', at`runs/${id}/resume`, {})),
    halt: (id, verb, task) => call<'stopRun'>('POST', at`runs/${id}/${verb}` + (task ? at`?task=${task}` : '')),
    async setScheduled(name, isScheduled) {
      const { schedule, file } = await describe(name);
      if (isScheduled && (schedule === null || schedule.endsWith('(switched off)'))) {
        throw new Exit('failed', `"${name}" has no schedule that is switched on.`, `See "schedule" in ${file}.`);
      }
      await call('PUT', at`workflows/${name}/paused`, { paused: !isScheduled });
    },
    schedules: async () =>
      (await call<'listWorkflows'>('GET', 'workflows')).workflows.filter(({ nextAt, paused }) => nextAt && !paused),
    close: async () => undefined,
  };
}
