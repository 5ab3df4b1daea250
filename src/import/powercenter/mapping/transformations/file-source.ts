// A flat or COBOL file as the first step.
import type { Yaml } from '../../../draft.ts';
import type { Element } from '../../../xml.ts';
import type { Builder } from '../builder.ts';
import { sourceFile } from '../file-places.ts';
import { formatOf, readColumn } from '../flat-files.ts';
import type { Node, Port } from '../graph.ts';
import { recordLayout } from '../record-layout.ts';
import { addColumn, emptyStream, type Stream, Unsupported } from '../stream.ts';

/** The nearest field or group, at or above a field, that OCCURS. */
function repeaterOf(field: Element | undefined): Element | undefined {
  return field?.tag !== 'SOURCEFIELD' ? undefined : Number(field.get('OCCURS')) > 1 ? field : repeaterOf(field.parent);
}

/** `repeats` gets the columns of each field that occurs several times. */
export function fromFile(
  node: Node,
  source: Node,
  layout: Element,
  builder: Builder,
  repeats = new Map<Port, string[]>(),
): Stream {
  const stream = emptyStream('');
  const columns: Yaml = {};
  const { offsets, sizes } = recordLayout(source.definition);
  const nameField = source.ports.find(({ name }) => /^CurrentlyProcessedFileName$/i.test(name));
  for (const port of source.ports.filter((each) => each !== nameField)) {
    const repeater = repeaterOf(port.element);
    const times = Number(repeater?.get('OCCURS') ?? 1);
    if (repeaterOf(repeater?.parent)) throw new Unsupported(port.element, 'one OCCURS stands within another.');
    const [first, stride] = [offsets.get(port.element), sizes.get(repeater ?? port.element) ?? 0];
    const names = Array.from({ length: times }, (_, index) => {
      const name = addColumn(stream, port);
      columns[name] = readColumn(port, layout, first === undefined ? undefined : first + index * stride);
      return name;
    });
    if (repeater) repeats.set(port, names);
  }
  const file_name_column = nameField && addColumn(stream, nameField);
  const options = { ...sourceFile(source, builder), file_name_column, ...formatOf(source, layout, true), columns };
  return { ...stream, from: builder.step(node, undefined, { source: options }) };
}
