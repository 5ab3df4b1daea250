import { isYes, nameOf, numberOrText } from '../../repository.ts';
import type { Builder } from '../builder.ts';
import type { Node } from '../graph.ts';
import { addColumn, type Stream, Unsupported } from '../stream.ts';

const LARGEST = '9223372036854775807';

/** Each consumer gets numbers of its own, from one counter. */
export function sequence(node: Node, stream: Stream, builder: Builder): Stream {
  const [next, current] = [node.port('NEXTVAL'), node.port('CURRVAL')];
  if (!next) throw new Unsupported(node, 'it has no NEXTVAL.');
  const unless = (usual: string, name: string): string | number | undefined =>
    [usual, ''].includes(node.setting(name)) ? undefined : numberOrText(node.setting(name));
  const consumers = [...builder.graph.nodes.values()].filter(({ ports }) =>
    ports.some(({ source }) => source?.node === node),
  );
  const isShared = isYes(node.definition.get('REUSABLE'));
  const options = {
    column: addColumn(stream, next),
    start: unless('1', 'Current Value'),
    increment: unless('1', 'Increment By'),
    end: unless(LARGEST, 'End Value'),
    cycle: isYes(node.setting('Cycle')) ? numberOrText(node.setting('Start Value')) : undefined,
    reset: isYes(node.setting('Reset')) || undefined,
    name: isShared
      ? nameOf(node.definition)
      : consumers.length > 1
        ? `${node.instance.parent?.get('NAME')}.${node.name}`
        : undefined,
  };
  if (options.reset && consumers.length > 1)
    throw new Unsupported(node, 'it is reset for each run, and feeds several branches.');
  stream.from = builder.step(node, stream.from, { sequence: options });
  if (!current?.reader) return stream;
  const after = { [addColumn(stream, current)]: `${options.column} + ${options.increment ?? 1}` };
  return builder.computing(node, stream, after, '_current');
}
