// Writes docs/reference/ from the components' declarations. With --check, fails if those pages are out of date.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { afterField, projectFields, taskFields, variableFields, workflowFields } from '../../src/definition/schemas.ts';
import { processorFields } from '../../src/flow/definition/schemas.ts';
import { processors } from '../../src/flow/processors/list.ts';
import { services } from '../../src/flow/services/list.ts';
import { functions } from '../../src/language/expression/functions/index.ts';
import { functions as nifiFunctions } from '../../src/language/nifi/functions/list.ts';
import { mappingFields, stepFields } from '../../src/mapping/definition/schema.ts';
import { stepKinds } from '../../src/mapping/steps/list.ts';
import { components } from '../../src/runtime/components.ts';
import * as tests from '../../src/testing/schema.ts';
import { commandSections } from './commands.ts';
import { contents, optionsTable, prose, section, table } from './markdown.ts';
import { routesTable } from './routes.ts';

const keys = (heading: string, shape: z.ZodRawShape) => `## ${heading}\n\n${optionsTable(z.object(shape).partial())}`;

/** Without the keys within its keys. */
const ownKeys = (heading: string, { shape }: z.ZodObject) => keys(heading, shape).replace(/\n\| `\w+\..*/g, '');

const source = stepKinds.find(({ kind }) => kind === 'source');
const file = components.connectors.find(({ name }) => name === 'file');

const pages: Record<string, [title: string, lead: string, ...sections: string[]]> = {
  commands: [
    'Commands',
    'The commands of `millrace`, as `millrace <command> --help` describes them. [Runs](../operations/runs.md) explains exit statuses and `--json`.',
    ...commandSections(),
  ],
  api: [
    'API routes',
    "Each route of a server, with the least [role](../operations/access.md) that may call it. [The server](../operations/server.md#the-api) has the rules that they share, and `GET /api/v1/openapi.json` gives each field's type.",
    routesTable(),
  ],
  keys: [
    'Keys',
    'The keys of [workflows](../guide/workflows.md), their tasks and variables, and `millrace.yaml`.',
    keys('On a workflow', workflowFields),
    'It also takes `connections`, `variables`, `hooks` and `tasks`. `millrace.yaml` can set `timezone`, `max_parallel`, `stop_grace`, `pools` and `notify` for all.',
    keys('On a task', { after: afterField, ...taskFields }),
    'It also takes `hooks`, and one [kind](tasks.md).',
    keys('On a variable', variableFields),
    keys('In millrace.yaml only', { plugins: projectFields.plugins, server: projectFields.server }),
  ],
  tasks: [
    'Kinds of task',
    'Each task of a [workflow](../guide/workflows.md) has one of these kinds, beside [the keys that any task takes](keys.md#on-a-task).',
    ...components.tasks.map(({ kind, summary, example, options }) =>
      section(kind, summary, { [kind]: example }, options),
    ),
  ],
  steps: [
    'Mapping steps',
    'Each step of a [mapping](../guide/mappings.md) has one of these kinds.',
    keys('On a mapping', mappingFields),
    'It also takes `parameters`, `variables` and `steps`.',
    keys('On any step', stepFields),
    ...stepKinds.map(({ kind, summary, example, options }) => {
      const like = source && ['target', 'lookup'].includes(kind) ? { ...source, name: source.kind } : undefined;
      return section(kind, summary, { [kind]: example }, options, like);
    }),
  ],
  processors: [
    'Processors',
    'Each processor of a [flow](../guide/flows.md) has one of these kinds.',
    keys('On any processor', processorFields),
    ...[...processors]
      .sort((a, b) => (a.kind < b.kind ? -1 : 1))
      .map(({ kind, summary, example, options, relationships }) => {
        const names = Array.isArray(relationships) ? relationships : relationships.of(options.parse(example));
        const lead = Array.isArray(relationships) ? 'Relationships' : 'Relationships, in this example';
        return section(kind, `${summary} ${lead}: ${names.join(', ')}.`, { [kind]: example }, options);
      }),
  ],
  services: [
    'Services',
    'A [flow](../guide/flows.md) declares these under `services`, and its processors refer to them by name.',
    ...services.map(({ kind, summary, example, options }) => section(kind, summary, { [kind]: example }, options)),
  ],
  connectors: [
    'Connectors',
    'A [connection](../concepts.md#connections) is a URL, or a map with `url` and these options.',
    ...components.connectors.map(({ name, summary, example, options }) =>
      section(name, summary, { url: example }, options, ['s3', 'sftp'].includes(name) ? file : undefined),
    ),
  ],
  tests: [
    'Keys of a test',
    'The keys of a [pipeline test](../guide/testing.md).',
    ownKeys('On a test', tests.testFields),
    ownKeys('Under given', tests.givenFields),
    ownKeys("A stand-in's outcome", tests.outcomeFields),
    ownKeys('Under expect', tests.expectFields),
    ownKeys('An expected task', tests.expectedTaskFields),
    ownKeys('An expected mail', tests.mailFields),
  ],
  functions: [
    'Functions',
    'The functions of [workflows and mappings](../languages/expressions.md). In the examples of functions over rows, the port `x` goes 1, 2, 6 and `$$v` starts at 0.',
    table(
      ['Function', 'Meaning', 'Example', 'Gives'],
      functions.map(({ signature, summary, example }) => [
        `\`${signature}\``,
        prose(summary),
        `\`${example.expression}\``,
        example.result === '' ? 'empty text' : `\`${example.result ?? 'NULL'}\``,
      ]),
    ),
  ],
  'nifi-functions': [
    "NiFi's functions",
    "The functions of expressions in flows. [NiFi's languages](../languages/nifi.md) has the rules that they share.",
    table(
      ['Function', 'Gives'],
      Array.from(nifiFunctions.values(), ({ signature, summary }) => [`\`${signature}\``, prose(summary)]),
    ),
  ],
};

mkdirSync('docs/reference', { recursive: true });
for (const [name, [title, lead, ...sections]] of Object.entries(pages)) {
  const path = `docs/reference/${name}.md`;
  const parts = [`# ${title}`, '<!-- Made by `npm run reference`. -->', lead, contents(sections), ...sections];
  const text = `${parts.filter(Boolean).join('\n\n')}\n`;
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${path} is out of date. Run "npm run reference".`);
    process.exitCode = 1;
  }
}
