// dbos.mjs URL COUNT: a durable chain of steps that each add one. Prints the seconds from its start to its end.
import { DBOS } from '@dbos-inc/dbos-sdk';

const [systemDatabaseUrl, count] = process.argv.slice(2);
const chain = DBOS.registerWorkflow(
  async () => {
    let n = 0;
    while (n < Number(count)) n = await DBOS.runStep(async () => n + 1, { name: 'add' });
    return n;
  },
  { name: 'chain' },
);

DBOS.setConfig({ name: 'bench', systemDatabaseUrl, logLevel: 'error' });
await DBOS.launch();
const started = performance.now();
await chain();
console.log((performance.now() - started) / 1000);
await DBOS.shutdown();
