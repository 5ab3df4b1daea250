import type { Yaml } from '../../../draft.ts';
import { isYes } from '../../repository.ts';
import type { Builder } from '../builder.ts';
import { layoutOf } from '../flat-files.ts';
import { isRead, type Node, type Port } from '../graph.ts';
import { addColumn, columnOf, type Stream, Unsupported } from '../stream.ts';
import { fromFile } from './file-source.ts';
import { sourcesOf } from './qualifier.ts';

/** Turns repeated columns into rows. `repeats` gives the columns of each field. */
function normalized(node: Node, stream: Stream, repeats: Map<string, string[]>, builder: Builder): Stream {
  const columns: Yaml = {};
  const generated: Yaml = {};
  let index: string | undefined;
  for (const port of node.having('OUTPUT').filter(isRead)) {
    const role = port.element.get('PORTTYPE');
    const members = repeats.get(port.element.get('REF_SOURCE_FIELD') || port.name) ?? [];
    if (role.includes('COLUMN ID')) {
      index ??= addColumn(stream, port);
      stream.columns.set(port, index);
    } else if (role.includes('KEY')) {
      const start = port.element.get('SEQUENCE_GENERATOR_VALUE') || '1';
      const reset = isYes(node.setting('Reset')) || isYes(node.setting('Restart'));
      if (generated.key) throw new Unsupported(node, 'it generates more than one key.');
      generated.key = {
        column: addColumn(stream, port),
        start: start === '1' ? undefined : start,
        reset: reset || undefined,
      };
    } else if (members.length > 1) columns[addColumn(stream, port)] = members;
    else stream.columns.set(port, members[0] ?? port.name);
  }
  const sizes = new Set(Object.values(columns).map((members) => (members as string[]).length));
  if (sizes.size > 1) throw new Unsupported(node, 'its fields occur different numbers of times.');
  if (sizes.size > 0)
    return {
      ...stream,
      from: builder.step(
        node,
        stream.from,
        { normalize: { columns, index, ...generated } },
        stream.from === node.name ? '_rows' : '',
      ),
    };
  if (index) throw new Unsupported(node, 'it counts the rows of a field that is not linked.');
  return generated.key
    ? { ...stream, from: builder.step(node, stream.from, { sequence: generated.key }, '_key') }
    : stream;
}

export function normalizer(node: Node, builder: Builder): Stream {
  const [source] = sourcesOf(node, builder);
  const layout = source?.type === 'Source' ? layoutOf(source) : undefined;
  if (source && layout) {
    const repeats = new Map<Port, string[]>();
    const stream = fromFile(node, source, layout, builder, repeats);
    return normalized(
      node,
      stream,
      new Map(source.ports.map((port) => [port.name, repeats.get(port) ?? [columnOf(stream, port)]])),
      builder,
    );
  }
  const inputs = node.having('INPUT');
  const stream = builder.inputs(node, inputs);
  const members = new Map<string, string[]>();
  for (const port of inputs) {
    const field = port.element.get('REF_SOURCE_FIELD');
    members.set(field, [...(members.get(field) ?? []), columnOf(stream, port)]);
  }
  return normalized(node, stream, members, builder);
}
