import { defineConfig } from 'vitest/config';
import { postgresPrograms } from './tests/support/postgres-server.ts';
import { hasTemporal } from './tests/support/temporal-server.ts';

// Many tests wait on servers and time-outs, so three keep two cores busy.
const maxWorkers = 3;
const limits = { testTimeout: 60_000, hookTimeout: 60_000, maxWorkers };
const embedded = { ...limits, name: 'embedded', include: ['tests/**/*.test.ts'], exclude: ['tests/cluster/**'] };
const cluster = {
  ...limits,
  name: 'cluster',
  include: ['tests/{cluster,workflow,runtime,tasks}/*.test.ts'],
  exclude: ['tests/runtime/cli.test.ts', 'tests/tasks/{graph,spawner}.test.ts'],
  env: { TEST_HOST: 'cluster' },
  globalSetup: ['tests/support/temporal-setup.ts'],
};

const canCluster = (hasTemporal && postgresPrograms()) || process.env.CI;
if (!canCluster)
  console.warn('\nSKIPPING every test on a cluster: install PostgreSQL and the temporal program to run them.\n');

export default defineConfig({
  test: {
    globalSetup: ['tests/support/build.ts', 'tests/support/postgres-setup.ts', 'tests/support/mariadb-setup.ts'],
    maxWorkers,
    projects: [{ test: embedded }, ...(canCluster ? [{ test: cluster }] : [])],
  },
});
