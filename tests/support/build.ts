import { execFileSync } from 'node:child_process';
import { workflowBundle } from '../../src/runtime/temporal/bundle.ts';
import { hasTemporal } from './temporal-server.ts';

// The tests drive the built program, as users do.
export default async function build() {
  execFileSync(process.execPath, ['scripts/build.mjs'], { stdio: 'inherit' });
  // Made once here, and not by each of the first workers.
  if (hasTemporal) await workflowBundle();
}
