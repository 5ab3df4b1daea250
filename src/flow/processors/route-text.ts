import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag } from '../../definition/fields.ts';
import { trim } from '../../language/nifi/values.ts';
import { charset, unmarked } from '../charset.ts';
import { Content, chunksOf } from '../content.ts';
import { checkOption, type Expression, expression, isTrue, patternOf, regex } from '../expressions.ts';
import { choice, dataSize } from '../fields.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Step } from '../processor.ts';
import { endingOf, linesOf } from '../text-content.ts';

const BY_NAME = 'Route to each matching Property Name';
const ALL = "Route to 'matched' if line matches all conditions";
const MOST_GROUPS = 100_000;
const MOST_HELD_CHARACTERS = 2 * 1024 * 1024;

const options = z.strictObject({
  routing_strategy: choice([BY_NAME, ALL, "Route to 'matched' if lines matches any condition"], {
    all: ALL,
    any: "Route to 'matched' if lines matches any condition",
  })
    .prefault(BY_NAME)
    .meta({ description: 'A line goes to each condition that holds, or to `matched`.' }),
  matching_strategy: choice([
    'Starts With',
    'Ends With',
    'Contains',
    'Equals',
    'Matches Regular Expression',
    'Contains Regular Expression',
    'Satisfies Expression',
  ]).meta({ description: 'How a line is tested. An expression sees `line` and `lineNo`.' }),
  character_set: charset,
  'ignore_leading/trailing_whitespace': flag
    .default(true)
    .meta({ description: 'Whether lines are trimmed for the test.' }),
  ignore_case: flag.default(false).meta({ description: 'Whether letter case is ignored, except by an expression.' }),
  grouping_regular_expression: regex
    .optional()
    .meta({ description: 'Lines share an item only if its groups capture the same from them.' }),
  maximum_buffer_size: dataSize.prefault('16 MB').meta({ description: 'The longest line.' }),
  properties: z
    .record(z.string(), expression)
    .default({})
    .meta({ description: 'Relationships, each with its condition.' }),
});

type Options = z.output<typeof options>;

function lineTest(
  { matching_strategy: strategy, ignore_case }: Options,
  condition: Expression,
  item?: Item,
): (line: string, number: number) => boolean {
  if (strategy === 'Satisfies Expression')
    return (line, number) =>
      isTrue(
        condition.evaluate(item, {
          get: (name) => (name === 'line' ? line : name === 'lineNo' ? String(number) : undefined),
        }),
      );
  if (strategy.endsWith('Regular Expression')) {
    const pattern = patternOf(condition, item, ignore_case ? 'i' : '');
    return strategy.startsWith('Matches')
      ? (line) => pattern.matches(line)
      : (line) => pattern.find(line) !== undefined;
  }
  const fold = (text: string): string => (ignore_case ? text.toLowerCase() : text);
  const wanted = fold(condition.evaluate(item));
  const method = strategy === 'Starts With' ? 'startsWith' : strategy === 'Ends With' ? 'endsWith' : 'includes';
  return strategy === 'Equals' ? (line) => fold(line) === wanted : (line) => fold(line)[method](wanted);
}

interface Output {
  route: string;
  group: string | undefined;
  held: string;
  written: Content[];
}

async function route(given: Options, item: Item, step: Step): Promise<void> {
  const tests = Object.entries(given.properties).map(([name, condition]) => ({
    name,
    holds: lineTest(given, condition, item),
  }));
  const outputs = new Map<string, Output>();
  const heldBytes = ({ held, written }: Output): Buffer => given.character_set.encode(held, written.length === 0);
  let heldCharacters = 0;
  let number = 0;
  for (const line of linesOf(item.content, given.character_set, given.maximum_buffer_size)) {
    const bare = unmarked(line.slice(0, line.length - endingOf(line).length));
    const tested = given['ignore_leading/trailing_whitespace'] ? trim(bare) : bare;
    number++;
    let routes = tests.filter(({ holds }) => holds(tested, number)).map(({ name }) => name);
    if (given.routing_strategy !== BY_NAME)
      routes = routes.length >= (given.routing_strategy === ALL ? tests.length : 1) ? ['matched'] : [];
    const captured = given.grouping_regular_expression?.wholeMatch(bare)?.groups.slice(1);
    for (const route of routes.length > 0 ? routes : ['unmatched']) {
      const key = captured ? JSON.stringify([route, ...captured]) : route;
      const output = outputs.get(key) ?? { route, group: captured?.join(', '), held: '', written: [] };
      output.held += line;
      heldCharacters += line.length;
      if (outputs.set(key, output).size > MOST_GROUPS)
        throw new Failure('The lines fall into more than 100,000 groups.', 'Split the item first.');
    }
    if (heldCharacters < MOST_HELD_CHARACTERS) continue;
    for (const output of outputs.values()) {
      if (output.held !== '') output.written.push(await step.write([heldBytes(output)]));
      output.held = '';
    }
    heldCharacters = 0;
  }
  for (const output of outputs.values()) {
    const last = Content.of(heldBytes(output));
    const content = output.written.length > 0 ? await step.write(chunksOf([...output.written, last])) : last;
    step.send(
      step.create(item, { 'RouteText.Route': output.route, 'RouteText.Group': output.group }, content),
      output.route,
    );
  }
  step.send(item, 'original');
}

export const routeText = defineProcessor({
  kind: 'route_text',
  nifi: ['RouteText'],
  summary: 'Sorts the lines of the content into one item for each relationship.',
  example: { matching_strategy: 'Starts With', properties: { comments: '#' } },
  options,
  relationships: {
    of: ({ routing_strategy, properties }) => [
      ...(routing_strategy === BY_NAME ? Object.keys(properties) : ['matched']),
      'unmatched',
      'original',
    ],
  },
  check(given, checker) {
    for (const [name, condition] of Object.entries(given.properties))
      if (condition.constant !== undefined)
        checkOption(checker, ['properties', name], () => lineTest(given, condition));
  },
  create: (given) => ({ each: (item, step) => route(given, item, step) }),
});
