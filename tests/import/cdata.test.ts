import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

const json = (value) => JSON.stringify({ '@odata.context': 'x', value });
const connections = json([
  { Name: 'shop', ProviderName: 'CData SQLite', ConnectionString: 'Data Source=shop.db;' },
  { Name: 'house', ProviderName: 'CData SQLite', ConnectionString: 'Data Source="house.db"' },
  {
    Name: 'pg',
    ProviderName: 'CData PostgreSQL',
    ConnectionString: 'Server=db;Port=5433;User=etl;Password=hunter2;Database=dw',
  },
  { Name: 'crm', ProviderName: 'CData Salesforce', ConnectionString: 'User=a;Password=hunter2' },
]);

async function imported(files) {
  const made = project(files);
  const result = await made.millrace('import', 'cdata', ...Object.keys(files), '--out', '.', '--json');
  expect(result.code, result.output).toBe(0);
  return { ...made, objects: Object.fromEntries(result.json().objects.map((each) => [each.name, each])) };
}

test('a job with its tasks, options and pre-job script runs unchanged, and so does its transformation', async () => {
  const made = await imported({
    'connections.json': connections,
    'jobs.json': json([
      {
        JobName: 'Daily load',
        JobId: 'a1',
        Source: 'shop',
        Destination: 'house',
        Scheduled: 'true',
        ScheduledCron: '0 2 * * ?',
        TableNamePrefix: 'raw_',
        TruncateTableData: 'true',
        DropTable: 'false',
        Verbosity: '2',
        CanUpdate: 'true',
        PreJob: `<api:set attr="out.env:tag" value="it's [null | now('yyyy')]" /><api:push item="out" />`,
      },
    ]),
    'tasks.json': json([
      {
        JobName: 'Daily load',
        Index: '2',
        Query: "REPLICATE [tagged] (id INT PRIMARY KEY) SELECT id, '{env:tag}' AS tag FROM [orders]",
      },
      { JobName: 'Daily load', Index: '1', Table: 'orders' },
      { JobName: 'totals', Query: 'CREATE TABLE totals AS SELECT count(*) AS n, max(tag) AS tag FROM raw_tagged' },
    ]),
    'transformations.json': json([
      {
        TransformationName: 'totals',
        Connection: 'house',
        TransformationTriggerMode: 'AfterJob',
        TriggerAfterJob: 'Daily load',
      },
    ]),
  });
  expect(Object.values(made.objects).map(({ reasons }) => reasons)).toEqual([[], []]);
  expect(made.read('workflows/Daily_load.yaml')).toContain('enabled: false');
  expect(made.read('workflows/Daily_load.yaml')).toContain("REPLICATE [orders] WITH TruncateTable = 'true'");
  made.write('orders.csv', 'id\n1\n2\n');
  for (const call of [
    ['copy', 'orders.csv', 'shop'],
    ['run', 'Daily_load'],
    ['run', 'totals'],
  ]) {
    const result = await made.millrace(...call);
    expect(result.code, result.output).toBe(0);
  }
  const [row] = (await made.millrace('query', 'house', 'SELECT * FROM totals', '--json')).json();
  expect(row).toEqual({ n: 2, tag: expect.stringMatching(/^it's \d{4}$/) });
});

test('statements need no semicolons, and a script of the same name gives the variables', async () => {
  const made = await imported({
    'nightly.sql':
      "\uFEFF-- Sales\r\nREPLICATE [Orders]\r\nreplicate Staff\r\n  SELECT * FROM People WHERE r = '{pipeline:region}';\r\n",
    'nightly.xml': '<api:set attr="_pipeline.region" value="emea" />',
  });
  expect(made.objects.nightly.reasons).toEqual([]);
  const text = made.read('workflows/nightly.yaml');
  expect(text).toContain('region: {type: string, default: emea}');
  expect(text).toMatch(/ {2}Orders:[\s\S]* {2}Staff:/);
});

test('version 2 of the API, saved as UTF-16, gives the same kind of workflow', async () => {
  const job = {
    Id: 'a1',
    Name: 'load',
    'Source-Connection': { Id: 'c1', Name: 'shop' },
    'Destination-Connection': { Id: 'c2', Name: 'house' },
    Schedule: { Enabled: true, Cron: '0 2 * * *' },
    Enable_Parallel_Processing: true,
    Worker_Pool: 2,
    Table_Name_Prefix: 'é_',
    Pre_Job: '<api:set attr="out.env:api_token" value="hunter2"/>',
  };
  const made = await imported({
    'connections.json': connections,
    'job.json': Buffer.from(`\uFEFF${json([job])}`, 'utf16le'),
    'tasks.json': json([{ Query: 'REPLICATE [a]' }, { Query: 'REPLICATE [b]' }]),
    'transformations.json': json([]),
  });
  expect(made.objects.load.reasons).toEqual([]);
  const text = made.read('workflows/load.yaml');
  expect(text).not.toMatch(/after:|hunter2/);
  for (const part of ['max_parallel: 2', 'from: shop, to: house, prefix: é_', 'cron: 0 2', '{secret:LOAD_API_TOKEN}'])
    expect(text).toContain(part);
});

test('what does not carry over is named and refuses to run, and no password is written', async () => {
  const job = { Source: 'pg', Destination: 'house', Queries: ['REPLICATE [a]'] };
  const made = await imported({
    'connections.json': connections,
    'jobs.json': json([
      { ...job, JobName: 'calls', PostJob: '<api:call op="syncExecuteJob"/>' },
      { ...job, JobName: 'odd', NotifyWindowsEvent: 'true' },
      { ...job, JobName: 'saas', Source: 'crm' },
    ]),
  });
  expect(Object.values(made.objects).map(({ reasons }) => reasons.join())).toEqual([
    expect.stringContaining('api:call syncExecuteJob'),
    expect.stringContaining('NotifyWindowsEvent'),
    expect.stringContaining('Salesforce'),
  ]);
  expect(made.read('millrace.yaml')).toContain('postgres://etl:{secret:PG_PASSWORD}@db:5433/dw');
  expect(made.read('millrace.yaml')).not.toContain('hunter2');
  expect((await made.millrace('run', 'calls')).code).toBe(2);
});

test.each([
  ['{"value": [{"JobName": "a", "Sou', 'not whole JSON'],
  ['{"name": "other"}', 'not from CData Sync'],
  ['We replicate on Sundays.', 'not from CData Sync'],
  ['SELECT 1', 'not from CData Sync'],
])('%s is refused', async (text, message) => {
  const result = await project({ 'x.json': text }).millrace('import', 'cdata', 'x.json', '--out', 'out');
  expect([result.code, result.output]).toEqual([2, expect.stringContaining(message)]);
});
