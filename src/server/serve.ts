import { once } from 'node:events';
import { type AddressInfo, isIPv6 } from 'node:net';
import { BadCall, codeOf, messageOf } from '../common/failure.ts';
import { DefinitionError, Problems } from '../definition/problems.ts';
import type { ServerSettings } from '../definition/serving.ts';
import { recordedSources, type Sources } from '../definition/sources.ts';
import { readLastGood } from '../runtime/last-good.ts';
import { openAccess } from '../runtime/serving/access.ts';
import { Service } from '../runtime/serving/service.ts';
import type { Workspace } from '../runtime/workspace.ts';
import type { AccessStore } from '../store/access-store.ts';
import { createApp } from './app.ts';
import { Gate } from './gate.ts';
import { Metrics } from './metrics.ts';
import { routes } from './routes/list.ts';
import { LINK_LIFE, signInLink, URL_NOTE } from './sign-in.ts';

const OWNER = 'owner';

export interface Serving {
  port: number;
  host: string;
  /** How long working tasks get to end, once `stop` has fired. */
  drain: number;
  stop: AbortSignal;
  abort: AbortSignal;
  log(line: string): void;
}

/** Until somebody has another way in, each start gives the owner a new link. */
async function ownersCode(access: AccessStore): Promise<string | undefined> {
  if ((await access.users()).length === 0) await access.putUser(OWNER, 'admin');
  const admins = (await access.users()).filter(({ role }) => role === 'admin');
  const [first] = admins.every(({ signsInWith }) => signsInWith === 'link') ? admins : [];
  return first && access.issue('link', first.name, { life: LINK_LIFE });
}

/** A slip in millrace.yaml must not keep a server from coming back after a crash. */
async function settingsOf(workspace: Workspace): Promise<ServerSettings> {
  const read = (sources?: Sources): ServerSettings => {
    const problems = new Problems();
    const { defaults } = workspace.project(problems, sources);
    problems.throwErrors();
    return defaults.server ?? {};
  };
  try {
    return read();
  } catch (error) {
    const store = error instanceof DefinitionError ? await workspace.existingStore() : undefined;
    const file = store && (await readLastGood(store)).project;
    if (!file) throw error;
    return read(recordedSources([file]));
  }
}

export async function serve(workspace: Workspace, { port, host, drain, stop, abort, log }: Serving): Promise<void> {
  const adminToken = process.env.MILLRACE_TOKEN;
  // Tasks inherit the environment, and would otherwise act as an admin.
  delete process.env.MILLRACE_TOKEN;
  const settings = await settingsOf(workspace);

  const store = await workspace.store();
  const service = new Service(workspace, store, await workspace.cluster(), settings, (line) =>
    log(`${new Date().toISOString()} ${workspace.secrets.mask(line)}`),
  );
  const access = await openAccess(workspace);
  const app = createApp({
    service,
    gate: new Gate(access, settings, host, adminToken),
    metrics: new Metrics(service),
    routes,
  });
  try {
    await service.open();
    await app.listen({ port, host }).catch((error: unknown) => {
      const cause = codeOf(error) === 'EADDRINUSE' ? 'another program has that port' : messageOf(error);
      throw new BadCall(
        `The server cannot listen on ${host}:${port}: ${cause}.`,
        'Choose another with --port or --host.',
      );
    });
    const shownHost = /^(0\.0\.0\.0|::)$/.test(host) ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
    const own = `http://${shownHost}:${(app.server.address() as AddressInfo).port}`;
    const url = settings.url?.replace(/\/$/, '') ?? own;
    await Promise.all([store.writeNote(URL_NOTE, url), service.start(url)]);
    service.repeat(() => access.prune(service.keptSince), 60_000);
    const code = await ownersCode(access);
    log(
      `Millrace is serving ${workspace.root} at ${url}${url === own ? '' : ` (it listens on ${own})`}${code ? `\nSign in with this link, which works once: ${signInLink(url, code)}` : ''}`,
    );
    if (!stop.aborted) await once(stop, 'abort');
    service.log('Draining: working tasks may end, and no others start.');
  } finally {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), drain);
    abort.addEventListener('abort', () => deadline.abort());
    await service.close(deadline.signal);
    clearTimeout(timer);
    await app.close();
    access.close();
  }
}
