// The keys of a test's file.
import * as z from 'zod';
import { duration, flag, oneOrMore, text } from '../definition/fields.ts';
import { STATUS_CODES } from '../language/expression/index.ts';
import { structure, structureAsJson } from '../tasks/structure.ts';
import { expectedFile, expectedRows, matcher, phrase } from './expect/fields.ts';

const named = <Value extends z.ZodType>(value: Value, description: string) =>
  z.record(z.string(), value).optional().meta({ description });
const tally = (description: string) => z.number().int().min(0).optional().meta({ description });
const value = text.nullable();
const from = text.optional().meta({ description: 'A file of the project to take it from, by its path from the root.' });

const row = z
  .unknown()
  .refine(
    (each) => typeof each === 'object' && each !== null && !Array.isArray(each),
    'Write a row as {column: value}.',
  );

const inlineRows = z.union([
  z.string().transform((csv) => ({ name: 'rows.csv', content: csv })),
  z
    .array(row)
    .refine((rows) => rows.length > 0, 'For no rows, write the names of the columns, as "id,name".')
    .transform((rows) => ({
      name: 'rows.jsonl',
      content: rows.map((each) => `${structureAsJson(structure.parse(each))}\n`).join(''),
    })),
]);

const longRows = z
  .strictObject({
    rows: inlineRows.optional().meta({ description: 'A list of maps, or CSV text with a header.' }),
    from,
    key: oneOrMore(text).optional().meta({ description: "A table's primary key." }),
  })
  .refine((given) => (given.rows === undefined) !== (given.from === undefined), 'Give either "rows" or "from".');
export type GivenRows = z.output<typeof longRows>;
const givenRows = z.union([inlineRows.transform((rows): GivenRows => ({ rows })), longRows]);

const longFile = z.strictObject({
  text: text.optional().meta({ description: 'What it holds.' }),
  from,
  after: duration.optional().meta({ description: 'It arrives this long after the start.' }),
  age: duration.optional().meta({ description: 'How long ago it was last changed. Default 1h.' }),
});
export type GivenFile = z.output<typeof longFile>;
const givenFile = z.union([value.transform((written): GivenFile => ({ text: written ?? '' })), longFile]);

const longItem = z.strictObject({
  content: text.optional().meta({ description: 'What it holds.' }),
  from,
  attributes: named(text, 'Its attributes.'),
});
export type GivenItem = z.output<typeof longItem>;
const givenItem = z.union([text.transform((content): GivenItem => ({ content })), longItem]);

export const givenFields = z.strictObject({
  copy: oneOrMore(text).optional().meta({ description: 'Files and folders of the project, copied to the same paths.' }),
  files: named(givenFile, 'By path: text, or `{text, from, after, age}`. A path that ends in `/` is a folder.'),
  sql: named(text, 'By connection: statements that run before its tables are loaded.'),
  tables: named(z.record(z.string(), givenRows), 'By connection, then table: rows, or `{rows, from, key}`.'),
  rows: named(givenRows, "A mapping's sources and lookups, by step: the rows that it gives."),
  items: named(oneOrMore(givenItem), "A flow's items, by processor: content, or `{content, from, attributes}`."),
  events: named(duration, "A workflow's external events, each with how long after the start it is raised."),
});

export const outcomeFields = z.strictObject({
  fails: text.optional().meta({ description: 'It fails with this message.' }),
  takes: duration.optional().meta({ description: 'A task: how long it takes.' }),
  outputs: named(value, 'A task: its outputs.'),
  variables: named(value, 'A task: the variables that it sets, as `returns` does.'),
  files: named(givenFile, 'A task: the files that it leaves.'),
  rows_read: tally('A task: the rows that it read.'),
  rows_written: tally('A task: the rows that it wrote.'),
  rows_rejected: tally('A task: the rows that it rejected.'),
  route: oneOrMore(text).optional().meta({ description: 'A processor: its relationships. Default `success`.' }),
  attributes: named(text, 'A processor: the attributes that it adds.'),
  content: text.optional().meta({ description: 'A processor: the content that it gives.' }),
});
export type Outcome = z.output<typeof outcomeFields>;
const outcome = z.union([
  z
    .string()
    .regex(/^(succeeds|fails)$/, 'Write succeeds, fails, or a map such as {outputs: {count: 3}}.')
    .transform((word): Outcome => (word === 'fails' ? { fails: 'It failed, as the test asked.' } : {})),
  outcomeFields,
]);

const status = z.enum(Object.keys(STATUS_CODES));
const counts = {
  rows_read: tally('The rows that it read.'),
  rows_written: tally('The rows that it wrote.'),
  rows_rejected: tally('The rows that it rejected.'),
  rows_filtered: tally('The rows that a session filtered out.'),
};

export const expectedTaskFields = z.strictObject({
  status: status.optional().meta({ description: 'How it ended.' }),
  error: phrase.optional().meta({ description: 'A part of its error.' }),
  attempts: tally('How often it was tried.'),
  started_at: matcher.optional().meta({ description: 'When it started, in ISO 8601.' }),
  ended_at: matcher.optional().meta({ description: 'When it ended.' }),
  outputs: named(matcher, 'Its outputs.'),
  options: named(matcher, 'Its options at its last attempt, with placeholders filled in. `json.id` looks inside one.'),
  ...counts,
});
const task = z.union([
  z
    .string()
    .pipe(status)
    .transform((ended): z.output<typeof expectedTaskFields> => ({ status: ended })),
  expectedTaskFields,
]);

const addresses = z.union([z.array(text).transform((all) => all.join(', ')), matcher]);

export const mailFields = z.strictObject({
  from: matcher.optional().meta({ description: "The sender's address." }),
  to: addresses.optional().meta({ description: 'The addresses: a list, or with `, ` between them.' }),
  cc: addresses.optional().meta({ description: 'The same.' }),
  bcc: addresses.optional().meta({ description: 'The same.' }),
  subject: matcher.optional().meta({ description: 'The subject.' }),
  body: matcher.optional().meta({ description: 'The plain text, without its last line ends.' }),
  html: matcher.optional().meta({ description: 'The HTML.' }),
  attachments: named(matcher, "By file name: the attachment's text."),
});

const longExpectedItem = z.strictObject({ content: matcher.optional(), attributes: named(matcher, 'Some of them.') });
const item = z.union([text.transform((content) => ({ content })), longExpectedItem]);
const items = z.union([z.number().int().min(0), z.array(item)]);

export const expectFields = z.strictObject({
  status: status.optional().meta({ description: 'Default SUCCEEDED, or FAILED beside `error` or `dead_letters`.' }),
  error: phrase.optional().meta({ description: "A part of the run's error." }),
  log: phrase.optional().meta({ description: 'A part of the log.' }),
  takes: duration.optional().meta({ description: 'How long the run takes in simulated time, to the second.' }),
  tasks: named(task, 'By task or hook: a status, or the keys below.'),
  variables: named(matcher, "The workflow's variables at its end."),
  mail: z
    .union([z.number().int().min(0), z.array(mailFields)])
    .optional()
    .meta({ description: 'Every mail that is sent, in any order, or a count.' }),
  files: named(expectedFile, 'By path: its text, `{from}`, `{rows}`, the names in a folder, or null for no file.'),
  tables: named(z.record(z.string(), expectedRows), 'By connection, then table or SELECT: all its rows.'),
  rows: named(expectedRows, 'A mapping: all the rows of a step or `step.group`, or that reach a target.'),
  ...counts,
  routes: named(
    items,
    'A flow, by `processor.relationship`: a count, or each item as content or `{content, attributes}`.',
  ),
  dead_letters: items.optional().meta({ description: 'A flow: the same, of its dead letters.' }),
  queued: tally('A flow: how many items still wait.'),
});
export type Expected = z.output<typeof expectFields>;

/** What one run of a test is made of. */
const actFields = z.strictObject({
  description: text.optional().meta({ description: 'What it shows.' }),
  run: text.optional().meta({ description: 'A workflow, task, mapping or flow: its name, or its path from the root.' }),
  now: text
    .refine(
      (written) => /^\d{4}-\d\d-\d\d([T ].*(Z|[+-]\d\d:\d\d))?$/.test(written) && !Number.isNaN(Date.parse(written)),
      {
        error: 'Write a date, or a time with its zone such as 2025-03-01T02:00:00Z.',
      },
    )
    .transform((written) => Date.parse(written))
    .optional()
    .meta({ description: 'When it starts. Default 2025-01-01T00:00:00Z, or when the run before it ended.' }),
  params: named(text, 'As `--param`.'),
  param_file: text.optional().meta({ description: 'As `--param-file`, by its path from the root.' }),
  given: givenFields.optional().meta({ description: 'What is there when it starts.' }),
  stand_in: named(
    oneOrMore(outcome),
    'By task or processor: `succeeds`, `fails`, an outcome, or a list for each call.',
  ),
  real: oneOrMore(text)
    .optional()
    .meta({ description: 'Tasks, processors and services that may run although they can reach outside the test.' }),
  expect: expectFields.optional().meta({ description: 'What must hold at its end.' }),
});

const laterAct = actFields.extend({
  resume: flag.optional().meta({ description: 'Resumes the run before it, in place of starting one.' }),
});
export type ActFields = z.output<typeof laterAct>;

const caseFields = actFields.extend({
  env: named(text, 'Environment variables, and so secrets.'),
  connections: named(z.unknown(), 'Connections that are really opened, in place of those of the same names.'),
  time_limit: duration.optional().meta({ description: 'The most real time that a run may take. Default 1m.' }),
  followed_by: z
    .array(laterAct)
    .optional()
    .meta({ description: 'More runs, each on what the last left. `resume: true` resumes that one.' }),
});

export const testFields = caseFields.extend({
  test: text.meta({ description: 'Its name.' }),
  cases: named(caseFields, 'By name: keys that merge into those above. Each case is a test of its own.'),
});
