// A bare Temporal application: `ADDRESS` is its worker, and `ADDRESS WORKFLOW COUNT` runs one workflow to its end.
const [address, workflow, count] = process.argv.slice(2);

async function work() {
  const { promisify } = require('node:util');
  const { exec } = require('node:child_process');
  const { NativeConnection, Worker } = require('@temporalio/worker');
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue: 'bare',
    workflowsPath: require.resolve('./temporal-workflows.cjs'),
    activities: { command: async (text) => void (await promisify(exec)(text)), add: async (sum) => sum + 1 },
  });
  await worker.run();
}

async function run() {
  const { Client, Connection } = require('@temporalio/client');
  const connection = await Connection.connect({ address });
  const options = { taskQueue: 'bare', workflowId: `bare-${process.pid}`, args: [Number(count)] };
  await new Client({ connection }).workflow.execute(workflow, options);
  await connection.close();
}

void (workflow ? run() : work());
