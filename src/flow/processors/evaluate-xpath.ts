import { DOMParser, type Document, type Node, XMLSerializer } from '@xmldom/xmldom';
import xpath from 'xpath';
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { Charset, unmarked } from '../charset.ts';
import { Content } from '../content.ts';
import { compiled } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { checkPathCount, destination } from './evaluate-json-path.ts';

const MOST_BYTES = 16 * 1024 * 1024;

interface XPath {
  evaluateString(options: { node: Document }): string;
  evaluate(options: { node: Document }): { toArray?(): Node[] };
}

function compileXPath(written: string): XPath {
  try {
    // The package's types leave out its compiler.
    return (xpath as unknown as { parse(text: string): XPath }).parse(written);
  } catch (error) {
    throw new Failure(`"${written}" is not XPath 1.0: ${messageOf(error)}.`, 'A path looks like /order/customer/@id.');
  }
}

/** The parser neither fetches nor expands what a DOCTYPE declares. */
function readXml(content: Content): Document {
  if (content.size > MOST_BYTES)
    throw new Failure('The content is over 16 MB, the most that is read as one XML document.', 'Split it first.');
  const start = content.bytes(200).toString('latin1');
  const encoding = /^(\xff\xfe|\xfe\xff)/.test(start) ? 'UTF-16' : /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(start)?.[1];
  const text = unmarked(new Charset(encoding ?? 'UTF-8').decode(content.bytes()));
  let cause: string | undefined;
  const onError = (_: string, message: string): void => {
    cause ??= message;
    throw new Error(message);
  };
  try {
    // By default the parser would also turn U+0085 and U+2028 into line feeds, as XML 1.1 does.
    return new DOMParser({ onError, normalizeLineEndings: (source) => source.replace(/\r\n?/g, '\n') }).parseFromString(
      text,
      'text/xml',
    );
  } catch (error) {
    throw new Failure(`The content is not well-formed XML: ${cause ?? messageOf(error)}.`, 'Check what gave it.');
  }
}

function nodeText(name: string, path: XPath, node: Document): string | undefined {
  const nodes = path.evaluate({ node }).toArray?.();
  if (!nodes) return path.evaluateString({ node });
  if (nodes.length > 1)
    throw new Failure(`The path of "${name}" finds ${nodes.length} nodes.`, 'Narrow it to one, as in (//item)[1].');
  const [only] = nodes;
  return only && (only.nodeValue ?? new XMLSerializer().serializeToString(only));
}

export const evaluateXpath = defineProcessor({
  kind: 'evaluate_xpath',
  nifi: ['EvaluateXPath'],
  summary: 'Reads values from XML content into attributes, or makes one of them the content.',
  example: { destination: 'flowfile-attribute', properties: { customer: '/order/customer/@id' } },
  options: z.strictObject({
    destination: destination.prefault('flowfile-content').meta({ description: 'Where the values go.' }),
    return_type: choice(['auto-detect', 'nodeset', 'string'])
      .prefault('auto-detect')
      .meta({ description: 'By default attributes get text, and the content gets XML.' }),
    properties: z
      .record(z.string(), compiled(compileXPath))
      .default({})
      .meta({ description: 'Names, each with its XPath 1.0.' }),
  }),
  relationships: ['matched', 'unmatched', 'failure'],
  check: (options, checker) => checkPathCount(options, checker),
  create({ destination, return_type, properties }) {
    const toContent = destination === 'flowfile-content';
    const wantsText = return_type === 'string' || (return_type === 'auto-detect' && !toContent);
    return {
      each(item, step) {
        const node = readXml(item.content);
        const changes: Record<string, string | undefined> = {};
        for (const [name, path] of Object.entries(properties))
          changes[name] = wantsText ? path.evaluateString({ node }) : nodeText(name, path, node);
        const [first] = Object.values(changes);
        if (!toContent) step.send(item.with(changes), 'matched');
        else if (first === undefined) step.send(item, 'unmatched');
        else step.send(item.with(undefined, Content.of(first)), 'matched');
      },
    };
  },
});
