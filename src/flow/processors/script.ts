import { join } from 'node:path';
import { createJiti } from 'jiti';
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { codePath } from '../../connectors/local/project-path.ts';
import { oneOrMore, text } from '../../definition/fields.ts';
import { Content } from '../content.ts';
import { expression } from '../expressions.ts';
import type { Item } from '../item.ts';
import { defineProcessor, type Step } from '../processor.ts';

const longForm = z.strictObject({
  file: text.meta({ description: 'A TypeScript or JavaScript module.' }),
  export: text.prefault('default').meta({ description: 'The function to call.' }),
  relationships: oneOrMore(text).default([]).meta({ description: 'Those that it has beside success and failure.' }),
  properties: z.record(z.string(), expression).default({}).meta({ description: 'Values for the script.' }),
});

/** What a script returns for one item. */
const outcome = z.strictObject({
  content: z.unknown().optional(),
  attributes: z.record(z.string(), z.union([text, z.bigint().transform(String)]).nullish()).optional(),
  route: z.string().default('success'),
});

function viewOf(item: Item): object {
  const { content } = item;
  return {
    attributes: Object.fromEntries(item.attributes()),
    size: content.size,
    bytes: () => Buffer.from(content.bytes()),
    text: () => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(content.bytes()),
    json: () => JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(content.bytes())),
    stream: () => content.stream(),
  };
}

function contentOf(given: unknown, step: Step): Content | Promise<Content> {
  if (typeof given === 'string') return Content.of(given);
  if (given instanceof Uint8Array) return Content.of(Buffer.from(given));
  if (Symbol.asyncIterator in Object(given)) return step.write(given as AsyncIterable<string | Uint8Array>);
  return Content.of(JSON.stringify(given));
}

export const script = defineProcessor({
  kind: 'script',
  nifi: [],
  summary: 'Calls a TypeScript or JavaScript function for each item, to change, route, split or drop it.',
  options: z.union([text.transform((file) => longForm.parse({ file })), longForm]),
  example: { file: 'scripts/classify.ts', relationships: ['urgent'] },
  relationships: { of: ({ relationships }) => ['success', 'failure', ...relationships] },
  async create({ file, export: name, properties }, { root, log, signal }) {
    const path = codePath(root, file);
    const jiti = createJiti(path, { fsCache: join(root, '.millrace', 'cache', 'scripts'), moduleCache: false });
    const module = await jiti.import<Record<string, unknown>>(path).catch((error: unknown) => {
      throw new Failure(`${file} cannot be loaded: ${messageOf(error).replace(/\nRequire stack:.*/s, '')}`);
    });
    const main = name === 'default' && typeof module === 'function' ? module : module[name];
    if (typeof main !== 'function') throw new Failure(`${file} has no ${name} export that is a function.`);
    return {
      async each(item, step) {
        const values = Object.entries(properties).map(([key, value]) => [key, value.evaluate(item)]);
        const returned: unknown = await main(viewOf(item), {
          properties: Object.fromEntries(values),
          state: step.state,
          log,
          signal,
        });
        const isMany = Symbol.iterator in Object(returned ?? 0) && typeof returned !== 'string';
        const send = async (result: unknown, target: Item): Promise<void> => {
          const parsed = outcome.safeParse(result);
          if (!parsed.success) {
            const fix = 'Return nothing, null, {content, attributes, route} or a list of those.';
            throw new Failure(`${file} returned something else than an item: ${parsed.error.issues[0]?.message}.`, fix);
          }
          const { content, attributes, route } = parsed.data;
          step.send(
            target.with(attributes, content === undefined ? item.content : await contentOf(content, step)),
            route,
          );
        };
        if (isMany || Symbol.asyncIterator in Object(returned ?? 0)) {
          for await (const result of returned as AsyncIterable<unknown>) await send(result, step.create(item));
          step.drop(item);
        } else if (returned === null) step.drop(item);
        else await send(returned ?? {}, item);
      },
    };
  },
});
