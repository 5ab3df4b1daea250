// Items as a script or a plug-in sees them, and what it gives back.
import * as z from 'zod';
import { Failure } from '../common/failure.ts';
import { text } from '../definition/fields.ts';
import { Content } from './content.ts';
import type { Item } from './item.ts';
import type { Step } from './processor.ts';

/** What is returned for one item. */
const outcome = z.strictObject({
  content: z.unknown().optional(),
  attributes: z.record(z.string(), z.union([text, z.bigint().transform(String)]).nullish()).optional(),
  route: z.string().default('success'),
});

export function viewOf(item: Item) {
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

/** A source has no `item`. `author` is what messages call the code. */
export async function sendResults(
  returned: unknown,
  item: Item | undefined,
  step: Step,
  author: string,
): Promise<void> {
  const isMany = Symbol.iterator in Object(returned ?? 0) && typeof returned !== 'string';
  const send = async (result: unknown, target: Item): Promise<void> => {
    const parsed = outcome.safeParse(result);
    if (!parsed.success) {
      const fix = 'Return nothing, null, {content, attributes, route} or a list of those.';
      throw new Failure(`${author} returned something else than an item: ${parsed.error.issues[0]?.message}.`, fix);
    }
    const { content, attributes, route } = parsed.data;
    step.send(target.with(attributes, content === undefined ? item?.content : await contentOf(content, step)), route);
  };
  if (isMany || Symbol.asyncIterator in Object(returned ?? 0)) {
    for await (const result of returned as AsyncIterable<unknown>) await send(result, step.create(item));
    if (item) step.drop(item);
  } else if (!item) {
    if (returned) await send(returned, step.create(undefined));
  } else if (returned === null) step.drop(item);
  else await send(returned ?? {}, item);
}
