// Starts Temporal's own development server on loopback. The tests and the benchmark share it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from './postgres-server.ts';

export const hasTemporal = process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, 'temporal')));

/** By default the server schedules a workflow's steps no more than 20 times a second. */
export const UNTHROTTLED = {
  'history.transferProcessorMaxPollRPS': 1000,
  'history.timerProcessorMaxPollRPS': 1000,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

async function untilReady(address, server) {
  const { Connection } = await import('@temporalio/client');
  for (; ; await sleep(100)) {
    if (server.exitCode !== null) throw new Error(`temporal exited with ${server.exitCode}`);
    const connection = Connection.lazy({ address, interceptors: [] });
    const asked = connection.workflowService.describeNamespace({ namespace: 'default' });
    const isReady = await asked.then(Boolean, () => false);
    await connection.close();
    if (isReady) return;
  }
}

/** `settings` are Temporal's dynamic ones. Only a `durable` server can be restarted. */
export async function startTemporal({ durable = false, settings = {} } = {}) {
  if (!hasTemporal) throw new Error('The temporal program is not on PATH. Install temporalio-cli from conda-forge.');
  const folder = mkdtempSync(join(tmpdir(), 'millrace-temporal-'));
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = [
    ...['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port), '--log-level', 'never'],
    ...(durable ? ['--db-filename', join(folder, 'temporal.db'), '--sqlite-pragma', 'journal_mode=wal'] : []),
    ...Object.entries(settings).flatMap(([name, value]) => ['--dynamic-config-value', `${name}=${value}`]),
  ];
  let server;
  const start = () => {
    server = spawn('temporal', args, { stdio: 'ignore' });
    return untilReady(address, server);
  };
  const kill = () => server.kill('SIGKILL') && once(server, 'exit');
  await start();
  return {
    address,
    get pid() {
      return server.pid;
    },
    /** As a crash would. `meanwhile` runs while it is down. */
    async restart(meanwhile = () => undefined) {
      await kill();
      await meanwhile();
      await start();
    },
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
