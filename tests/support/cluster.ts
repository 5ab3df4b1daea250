// The `cluster` project of vitest.config.ts runs the workflow tests again, each with a store and a worker of its own.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { inject, test } from 'vitest';
import { postgresPrograms } from './postgres-server.ts';

export const onCluster = process.env.TEST_HOST === 'cluster';

/** For what only a process that holds its own run can show. tests/cluster has the cluster's counterparts. */
export const embeddedTest = onCluster ? Object.assign(() => undefined, { each: () => () => undefined }) : test;

/** The variables that name a new, empty cluster. */
export function newCluster(postgresUrl = inject('postgresUrl'), temporal = inject('temporalAddress')) {
  const name = `store_${randomBytes(6).toString('hex')}`;
  execFileSync(join(postgresPrograms(), 'psql'), [postgresUrl, '-qc', `CREATE DATABASE ${name}`]);
  return { MILLRACE_STORE: postgresUrl.replace(/[^/]*$/, name), MILLRACE_TEMPORAL: temporal };
}

/** Gives each command the cluster's variables. The first that runs something starts a worker with the same surroundings. */
export function attachedCluster(launch) {
  let variables;
  const workers = new Set();
  return (args, env = {}) => {
    variables ??= newCluster();
    const environment = args.includes('--env') ? args[args.indexOf('--env') + 1] : env.MILLRACE_ENV;
    if (['run', 'resume', 'serve'].includes(args[0]) && !workers.has(environment)) {
      workers.add(environment);
      launch(['worker'], { env: { ...variables, ...env, MILLRACE_ENV: environment } });
    }
    return variables;
  };
}

export const dumpOf = (url) => execFileSync(join(postgresPrograms(), 'pg_dump'), [url], { encoding: 'utf8' });
