import { Failure } from '../../../common/failure.ts';
import { isJson } from '../../../common/json.ts';
import type { Column, RowBatch } from '../../types.ts';
import { ByteSink } from '../byte-sink.ts';
import { BACKSLASH, LETTER_T, MINUS, PLUS, QUOTE, SPACE } from '../bytes.ts';
import { respellNumber } from '../inference/number-spelling.ts';
import { shapeOf } from '../inference/shapes.ts';
import { byteOrderMarkFor, excerpt } from '../text-file.ts';
import { booleanOf, WireScanner } from '../wire.ts';
import type { JsonLinesOptions } from './read.ts';
import { endOfNumber } from './scanner.ts';

type WriteValue = (field: WireScanner, sink: ByteSink, row: number) => void;

const NOT_FINITE = new Map(Object.entries({ nan: 'NaN', '-nan': 'NaN', inf: 'Infinity', '-inf': '-Infinity' }));

function writeString(field: WireScanner, sink: ByteSink): void {
  const { bytes, start, end } = field;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte < SPACE || byte === QUOTE || byte === BACKSLASH) {
      sink.text(JSON.stringify(field.text()));
      return;
    }
  }
  sink.byte(QUOTE);
  sink.copy(bytes, start, end);
  sink.byte(QUOTE);
}

function writeNumber(field: WireScanner, sink: ByteSink): void {
  if (endOfNumber(field.bytes, field.start) === field.end) {
    sink.copy(field.bytes, field.start, field.end);
    return;
  }
  const text = field.text() as string;
  sink.text(respellNumber(text, '.', true) ?? JSON.stringify(NOT_FINITE.get(text) ?? text));
}

/** RFC 3339, which wants a T, and minutes in an offset. */
function writeTimestamp(field: WireScanner, sink: ByteSink): void {
  const { bytes, start, end } = field;
  if (shapeOf(bytes, start, end) === undefined) {
    writeString(field, sink);
    return;
  }
  sink.byte(QUOTE);
  sink.copy(bytes, start, start + 10);
  if (end > start + 10) sink.byte(LETTER_T);
  sink.copy(bytes, start + 11, end);
  if (end > start + 19 && (bytes[end - 3] === PLUS || bytes[end - 3] === MINUS)) sink.text(':00');
  sink.byte(QUOTE);
}

function valueWriter({ name, type }: Column): WriteValue {
  switch (type.kind) {
    case 'boolean':
      return (field, sink) => sink.text(booleanOf(field));
    case 'integer':
    case 'decimal':
    case 'float':
      return writeNumber;
    case 'timestamp':
    case 'timestamptz':
      return writeTimestamp;
    case 'json':
      return (field, sink, row) => {
        const json = field.text() as string;
        if (!isJson(json)) {
          throw new Failure(
            `Row ${row}: ${excerpt(json)} in column "${name}" is not valid JSON.`,
            'Correct it, or cast the column to text.',
          );
        }
        // In valid JSON, a line break can only stand between values.
        sink.text(json.replace(/[\r\n]/g, ' '));
      };
    default:
      return writeString;
  }
}

/** Gives what turns each batch into its objects, with this text before and after every one. */
export function objectEncoder(columns: Column[], before: string, after: string): (batch: RowBatch) => Buffer {
  const keys = columns.map(({ name }, index) =>
    Buffer.from(`${index === 0 ? `${before}{` : ','}${JSON.stringify(name)}:`),
  );
  const end = Buffer.from(`}${after}`);
  const writers = columns.map(valueWriter);
  const sink = new ByteSink();
  let row = 1;
  return ({ bytes }) => {
    const field = new WireScanner(bytes);
    for (let index = 0; field.next(); index = field.endsRow ? 0 : index + 1) {
      const key = keys[index] as Buffer;
      sink.copy(key, 0, key.length);
      if (field.isNull) sink.text('null');
      else (writers[index] as WriteValue)(field, sink, row);
      if (field.endsRow) {
        sink.copy(end, 0, end.length);
        row++;
      }
    }
    return sink.take();
  };
}

export async function* encodeJsonLines(
  columns: Column[],
  batches: AsyncIterable<RowBatch>,
  options: JsonLinesOptions,
): AsyncGenerator<Buffer> {
  const encode = objectEncoder(columns, '', '\n');
  yield* byteOrderMarkFor(options.encoding);
  for await (const batch of batches) yield encode(batch);
}
