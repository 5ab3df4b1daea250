// `npm run bench` runs every area, and `npm run bench -- workflows` only those named.
import { cpus } from 'node:os';

const areas: Record<string, () => Promise<{ default(): Promise<void> }>> = {
  expressions: () => import('./expressions.ts'),
  files: () => import('./files.ts'),
  records: () => import('./records.ts'),
  processors: () => import('./processors.ts'),
  flows: () => import('./flows.ts'),
  mysql: () => import('./mysql.ts'),
  replication: () => import('./replication.ts'),
  incremental: () => import('./incremental.ts'),
  workflows: () => import('./workflows.ts'),
  server: () => import('./server.ts'),
  web: () => import('./web.ts'),
  mappings: () => import('./mappings.ts'),
  cluster: () => import('./cluster.ts'),
  // Last, as they print tables of their own.
  pairs: () => import('./pairs.ts'),
  widely: () => import('./widely.ts'),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(areas);
const unknown = chosen.find((name) => !Object.hasOwn(areas, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(areas).join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log('| Work | Millrace | Beside | Ratio | Target |\n|---|---|---|---|---|');
for (const name of chosen) await (await areas[name]()).default();
