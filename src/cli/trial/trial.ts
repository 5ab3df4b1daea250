// A whole cluster on this machine, on loopback, for as long as the command runs.

import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { counted } from '../../common/count.ts';
import { BadCall, Failure } from '../../common/failure.ts';
import { sdk } from '../../runtime/temporal/sdk.ts';
import { Workspace, type WorkspaceOptions } from '../../runtime/workspace.ts';
import { print } from '../output.ts';
import { withInterruptions } from '../signals.ts';
import { Crew, type Member } from './crew.ts';
import { folderWith, freePort, INITDB_OPTIONS, postgresPrograms, unprivilegedUser } from './programs.ts';

const DRAIN = '5s';
const MOST_WORKERS = 64;

export interface TrialOptions extends WorkspaceOptions {
  workers: number;
  label?: string[];
  port: string;
}

/** Its parts, in the order in which they are ended. */
type Parts = Record<'millrace' | 'temporal' | 'postgres', Member[]>;

async function startPostgres(crew: Crew, parts: Parts, programs: string, scratch: string): Promise<string> {
  const [cwd, user, password] = [join(scratch, 'postgres'), unprivilegedUser(), randomBytes(12).toString('hex')];
  mkdirSync(cwd, { mode: 0o700 });
  writeFileSync(join(cwd, 'password'), password);
  if (user) for (const path of [cwd, join(cwd, 'password')]) chownSync(path, user.uid, user.gid);
  const launch = (program: string, args: string[]): Member => {
    const member = crew.launch(join(programs, program), ['-D', 'data', ...args], {
      ...user,
      cwd,
      env: { ...process.env, LC_ALL: 'C' },
    });
    parts.postgres.push(member);
    return member;
  };
  const creation = launch('initdb', INITDB_OPTIONS);
  await creation.ended;
  if (creation.child.exitCode !== 0) {
    const fix = user && `It runs as the user nobody, who must be able to reach ${programs} and ${tmpdir()}.`;
    throw new Failure(`PostgreSQL's initdb has failed:\n${creation.lines.join('\n')}\n`, fix);
  }
  const port = await freePort();
  const settings = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'max_connections=500'];
  const server = crew.needs(
    'PostgreSQL',
    launch(
      'postgres',
      settings.flatMap((setting) => ['-c', setting]),
    ),
  );
  await crew.until(() => server.lines.some((line) => line.includes('ready to accept connections')));
  return `postgres://millrace:${password}@127.0.0.1:${port}/postgres?sslmode=disable`;
}

async function startTemporal(crew: Crew, parts: Parts, folder: string, cwd: string): Promise<string> {
  const port = await freePort();
  const args = [
    'server',
    'start-dev',
    '--headless',
    '--ip',
    '127.0.0.1',
    '--port',
    String(port),
    '--log-level',
    'error',
  ];
  parts.temporal.push(crew.needs('Temporal', crew.launch(join(folder, 'temporal'), args, { cwd })));
  const address = `127.0.0.1:${port}`;
  await crew.until(async () => {
    const connection = sdk('client').Connection.lazy({ address, interceptors: [] });
    const asked = connection.workflowService.describeNamespace({ namespace: 'default' });
    return asked.then(Boolean, () => false).finally(() => connection.close());
  });
  return address;
}

export async function trial({ workers, label = [], port, ...options }: TrialOptions): Promise<void> {
  const { root, environment } = new Workspace(options);
  const [postgres, temporal] = [postgresPrograms(), folderWith(['temporal'])];
  if (workers > MOST_WORKERS) throw new BadCall(`A trial has at most ${MOST_WORKERS} workers.`);
  if (!postgres)
    throw new BadCall(
      'PostgreSQL is not installed: initdb is not on PATH.',
      'Install it, as with "apt install postgresql" or "brew install postgresql".',
    );
  if (!temporal)
    throw new BadCall(
      'The program temporal is not on PATH.',
      'Install Temporal\'s CLI, as with "brew install temporal" or conda-forge\'s temporalio-cli.',
    );
  sdk('client');

  await withInterruptions(async ({ stop, abort }) => {
    const scratch = mkdtempSync(join(tmpdir(), 'millrace-trial-'));
    const crew = new Crew(stop);
    const parts: Parts = { millrace: [], temporal: [], postgres: [] };
    abort.addEventListener('abort', () => crew.kill());
    try {
      chmodSync(scratch, 0o711);
      print('Starting PostgreSQL and Temporal.');
      const variables = {
        MILLRACE_STORE: await startPostgres(crew, parts, postgres, scratch),
        MILLRACE_TEMPORAL: await startTemporal(crew, parts, temporal, scratch),
      };
      // A real cluster's namespace, key and certificates are not the trial's.
      const inherited = Object.entries(process.env).filter(([name]) => !/^(TEMPORAL_|MILLRACE_SERVER$)/.test(name));
      const env = { ...Object.fromEntries(inherited), ...variables, MILLRACE_ENV: environment };
      const ready = new Set<string>();
      const start = (name: string, args: string[]): Member => {
        const onLine = (line: string): void => {
          if (/ is (ready in|serving) /.test(line)) ready.add(name);
          print(`[${name}] ${line}`);
        };
        const program = createRequire(import.meta.url).resolve('#bin');
        const token = name === 'server' ? {} : { MILLRACE_TOKEN: undefined };
        const member = crew.launch(process.execPath, [program, ...args, '--drain', DRAIN], {
          cwd: root,
          env: { ...env, ...token },
          onLine,
        });
        parts.millrace.push(member);
        return member;
      };
      crew.needs('The server', start('server', ['serve', '--port', port]));
      const names = Array.from({ length: workers }, (_, index) => `worker-${index + 1}`);
      const started = names.map((name) =>
        start(name, ['worker', '--name', name, ...label.map((each) => `--label=${each}`)]),
      );
      // Once they are up, any of them may be killed, to see what happens.
      await crew.until(() => {
        if (started.some(({ child }) => child.exitCode !== null)) throw new Failure('A worker could not start.');
        return ready.size > workers;
      });
      print(
        `\nThe trial cluster is up, with ${counted(workers, 'worker')}. To use it from another terminal:\n`,
        ...Object.entries(variables).map(([name, value]) => `  export ${name}='${value}'`),
        '\nCtrl-C ends it, and deletes its history.',
      );
      await crew.until(() => false);
    } catch (error) {
      if (!stop.aborted) throw error;
    } finally {
      // Without Temporal or the store, nothing can be ended in good order.
      const isSound = [...parts.temporal, ...parts.postgres.slice(1)].every(
        ({ child }) => child.exitCode === null && !child.signalCode,
      );
      await crew.end(parts.millrace, isSound ? 'SIGTERM' : 'SIGKILL');
      await crew.end(parts.temporal, 'SIGKILL');
      await crew.end(parts.postgres, 'SIGQUIT');
      rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    }
  });
}
