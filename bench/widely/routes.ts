// Every API route, on a server of a grown project. Each is called once, so the first call's costs count.
import { setTimeout as sleep } from 'node:timers/promises';
import { urlOf } from '../../src/server/route.ts';
import { type RouteId, routes } from '../../src/server/routes/list.ts';
import { millrace } from '../measure.ts';
import { startServer, TOKEN } from '../start-server.ts';
import { failed, isWanted, printColumns, requireCases, secondsOf, sizesUpTo } from './cases.ts';
import { type GrownProject, inGrownProject, LARGE_PROJECT } from './grown-project.ts';

const NEED_A_PROVIDER = ['beginOidc', 'finishOidc'];

interface Call {
  /** The path's parameters, in order. */
  at?: string[];
  query?: string;
  body?: object;
  /** Called as this signed-in user, in place of the token. */
  cookie?: string;
}

type Send = (id: RouteId, call?: Call) => Promise<Response>;
type Cases = Partial<Record<RouteId, Call | (() => Promise<Call>)>>;

/** In the order in which they are called. */
function casesFor({ run, size }: GrownProject, send: Send): Cases {
  const ask = async (id: RouteId, call?: Call) => (await send(id, call)).json();
  const [big, flow, ofRun] = [{ at: ['big'] }, { at: ['failing'] }, { at: [run] }];
  const bigFile = { query: 'path=workflows/big.yaml' };
  const password = 'a long enough password';
  const drafting = async (path: string, more = {}) => {
    const { text } = await ask('readFile', { query: `path=${path}` });
    return { query: `path=${path}`, body: { text, ...more } };
  };
  const signedIn = async () =>
    (await send('signIn', { body: { name: 'ops', password } })).headers.get('set-cookie').split(';')[0];
  const deadLetter = async () => (await ask('listDeadLetters', flow)).items[0].id;
  const started = async (name: string, task: string, status: string) => {
    const { id } = await ask('startRun', { at: [name], body: {} });
    while ((await ask('getRun', { at: [id] })).tasks[task]?.status !== status) await sleep(50);
    await sleep(100);
    return id;
  };
  const waiting =
    (...more: string[]) =>
    async () => ({ at: [await started('waiting', 't0', 'STARTED'), ...more] });
  return {
    ...{
      checkHealth: {},
      checkApiHealth: {},
      getOpenApi: {},
      getSchema: {},
      getMetrics: {},
      getApp: {},
      listComponents: {},
    },
    getAppFile: async () => ({ at: [/assets\/([^"]+\.js)/.exec(await (await send('getApp')).text())[1]] }),
    ...{ getOverview: {}, listWorkflows: {}, listDefinitions: {}, getLineage: {}, listWorkers: {}, streamEvents: {} },
    ...{
      getWorkflow: big,
      getSavedVariables: big,
      resetSavedVariables: big,
      drawWorkflow: { ...big, query: 'format=svg' },
    },
    ...{ setPaused: { at: ['w1'], body: { paused: true } }, planRun: { ...big, body: {} } },
    ...{ listRuns: { query: 'status=FAILED' }, getRun: ofRun, getRunDetails: ofRun, streamRun: ofRun },
    ...{ readLog: { ...ofRun, query: 'task=sift' }, downloadLog: ofRun },
    ...{ readRejects: { ...ofRun, query: 'task=sift' }, downloadRejects: { ...ofRun, query: 'task=sift' } },
    ...{
      listConnections: {},
      testConnection: { at: ['shop'] },
      listTables: { at: ['shop'] },
      readTable: { at: ['shop', 't1'] },
    },
    query: { body: { connection: 'rows.csv', sql: 'SELECT * FROM rows' } },
    copy: { body: { from: 'shop', to: 'copies', table: ['t1*'] } },
    readFile: bigFile,
    validateFile: () => drafting('workflows/big.yaml'),
    listOutputs: () => drafting('workflows/big.yaml'),
    previewStep: () => drafting('mappings/sifting.yaml', { step: 'checked' }),
    writeFile: { query: 'path=tasks/new.yaml', body: { text: 'task: new\ncommand: "true"', version: null } },
    deleteFile: async () => ({
      query: `path=tasks/new.yaml&version=${(await ask('readFile', { query: 'path=tasks/new.yaml' })).version}`,
    }),
    ...{ listFlows: {}, getFlow: flow, listDeadLetters: flow, listQueuedItems: { at: ['failing', 'save'] } },
    traceItem: async () => ({ at: ['failing', await deadLetter()] }),
    downloadItem: async () => ({ at: ['failing', await deadLetter()] }),
    setProcessorRunning: { at: ['failing', 'save'], body: { running: false } },
    setFlowRunning: { ...flow, body: { running: false } },
    dropDeadLetters: async () => ({ ...flow, body: { ids: [await deadLetter()] } }),
    replayDeadLetters: { ...flow, body: { all: true } },
    ...{ putUser: { at: ['ops'], body: { role: 'viewer', password } }, signIn: { body: { name: 'ops', password } } },
    setOwnPassword: async () => ({ cookie: await signedIn(), body: { current: password, password } }),
    signOut: async () => ({ cookie: await signedIn() }),
    ...{ getSession: {}, listUsers: {}, makeSignInLink: { at: ['ops'] }, deleteUser: { at: ['ops'] } },
    ...{ createToken: { at: ['ci'], body: { role: 'viewer' } }, listTokens: {}, revokeToken: { at: ['ci'] } },
    ...{
      putSecret: { at: ['KEY'], body: { value: 'some value' } },
      listSecrets: {},
      deleteSecret: { at: ['KEY'] },
      readAudit: {},
    },
    ...{ stopRun: waiting(), abortRun: waiting(), raiseEvent: waiting('go') },
    resumeRun: async () => ({ at: [await started('faulty', 'last', 'FAILED')], body: {} }),
    ...{ startRun: { at: ['small'], body: {} }, callWebhook: { at: ['small'], body: {} } },
    backfill: { at: ['small'], body: { from: `${2020 - Math.min(size / 10, 1000)}-01-01`, to: '2020-01-01' } },
  };
}

async function timeServer(project: GrownProject): Promise<Map<string, number>> {
  const server = await startServer(project.folder, [...millrace, 'serve', '--port', '0']);
  const send: Send = async (id, { at = [], query = '', body, cookie } = {}) => {
    const route = routes.find((each) => each.id === id);
    const left = [...at];
    const headers = {
      ...(cookie ? { cookie, origin: server.url } : { authorization: `Bearer ${TOKEN}` }),
      ...(body && { 'content-type': 'application/json' }),
    };
    const url = `${server.url}${urlOf(route).replaceAll(/:\w+/g, () => left.shift())}?${query}`;
    const reply = await fetch(url, { method: route.method, headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`${id} answered ${reply.status}: ${await reply.text()}`);
    return reply;
  };
  // A stream of events never ends, so its first part is timed.
  const whole = async (reply: Response) => {
    for await (const _ of reply.body ?? []) if (reply.headers.get('content-type')?.includes('event-stream')) break;
  };
  const seconds = new Map<string, number>();
  try {
    const cases = Object.entries(casesFor(project, send));
    requireCases(
      'routes',
      routes.map(({ id }) => id),
      [...cases.map(([id]) => id), ...NEED_A_PROVIDER],
    );
    for (const [id, given] of cases) {
      const time = async () => {
        const call = typeof given === 'function' ? await given() : given;
        return secondsOf(() => send(id as RouteId, call).then(whole), server.pid);
      };
      seconds.set(id, await time().catch(failed));
    }
  } finally {
    await server.stop();
  }
  return seconds;
}

/** They build on each other, so BENCH_ONLY takes all of them or none. */
export async function timeRoutes(): Promise<void> {
  if (!isWanted('routes/')) return;
  const [few, many] = sizesUpTo(LARGE_PROJECT);
  const [small, large] = [await inGrownProject(few, timeServer), await inGrownProject(many, timeServer)];
  printColumns(
    'Route',
    Array.from(small, ([id, seconds]) => [id, [seconds, large.get(id)]]),
  );
  console.log(
    `\nThe project is that of the commands. Not timed, as they need an identity provider: ${NEED_A_PROVIDER.join(', ')}.`,
  );
}
