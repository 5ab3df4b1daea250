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
import { optionsTable, prose, section, table } from './markdown.ts';

const keys = (heading: string, shape: z.ZodRawShape) => `## ${heading}\n\n${optionsTable(z.object(shape).partial())}`;

/** Without the keys within its keys. */
const ownKeys = (heading: string, { shape }: z.ZodObject) => keys(heading, shape).replace(/\n\| `\w+\..*/g, '');

const pages: Record<string, [title: string, ...sections: string[]]> = {
  keys: [
    'Keys',
    keys('On a workflow', workflowFields),
    'It also takes `connections`, `variables`, `hooks` and `tasks`. `millrace.yaml` can set `timezone`, `max_parallel`, `stop_grace`, `pools` and `notify` for all.',
    keys('On a task', { after: afterField, ...taskFields }),
    'It also takes `hooks`, and one [kind](tasks.md).',
    keys('On a variable', variableFields),
    keys('In millrace.yaml only', { plugins: projectFields.plugins, server: projectFields.server }),
  ],
  tasks: [
    'Kinds of task',
    ...components.tasks.map(({ kind, summary, example, options }) =>
      section(kind, summary, { [kind]: example }, options),
    ),
  ],
  steps: [
    'Mapping steps',
    keys('On a mapping', mappingFields),
    'It also takes `parameters`, `variables` and `steps`.',
    keys('On any step', stepFields),
    ...stepKinds.map(({ kind, summary, example, options }) => section(kind, summary, { [kind]: example }, options)),
  ],
  processors: [
    'Processors',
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
    ...services.map(({ kind, summary, example, options }) => section(kind, summary, { [kind]: example }, options)),
  ],
  connectors: [
    'Connectors',
    ...components.connectors.map(({ name, summary, example, options }) =>
      section(name, summary, { url: example }, options),
    ),
  ],
  tests: [
    'Keys of a test',
    ownKeys('On a test', tests.testFields),
    ownKeys('Under given', tests.givenFields),
    ownKeys("A stand-in's outcome", tests.outcomeFields),
    ownKeys('Under expect', tests.expectFields),
    ownKeys('An expected task', tests.expectedTaskFields),
    ownKeys('An expected mail', tests.mailFields),
  ],
  functions: [
    'Functions',
    'In the examples of functions over rows, the port `x` goes 1, 2, 6 and `$$v` starts at 0.',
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
    "[NiFi's languages](../nifi-expressions.md) has the rules that they share.",
    table(
      ['Function', 'Gives'],
      Array.from(nifiFunctions.values(), ({ signature, summary }) => [`\`${signature}\``, prose(summary)]),
    ),
  ],
};

mkdirSync('docs/reference', { recursive: true });
for (const [name, [title, ...sections]] of Object.entries(pages)) {
  const path = `docs/reference/${name}.md`;
  const text = `${[`# ${title}`, '<!-- Made by `npm run reference`. -->', ...sections].join('\n\n')}\n`;
  if (!process.argv.includes('--check')) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    console.error(`${path} is out of date. Run "npm run reference".`);
    process.exitCode = 1;
  }
}
