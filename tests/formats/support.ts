import { writeFileSync } from 'node:fs';
import { decodeRows, WireWriter } from '../../src/connectors/formats/wire.ts';
import { project } from '../support/project.ts';

function typeName({ kind, precision, scale }) {
  return precision ? `${kind}(${precision},${scale})` : kind;
}

/** Reads and writes files of one format in a scratch folder. */
export function filesOf(format) {
  const folder = project();
  const inspect = (
    content,
    options = {},
    { extension = format.extensions[0], signal = new AbortController().signal } = {},
  ) => {
    writeFileSync(folder.path(`t${extension}`), content);
    return format.inspect(folder.path(`t${extension}`), format.options.parse(options), signal);
  };

  async function read(content, options, extension) {
    const file = await inspect(content, options, { extension });
    const batches = [];
    for await (const batch of file.read()) batches.push(batch);
    const rows = batches.flatMap(decodeRows);
    const counted = batches.reduce((sum, batch) => sum + batch.rows, 0);
    if (rows.length !== file.rows || counted !== file.rows) throw new Error('The counts of rows differ.');
    return { names: file.columns.map(({ name }) => name), types: file.columns.map(({ type }) => typeName(type)), rows };
  }

  /** @param kinds The kind of each column, by name. */
  async function write(kinds, rows, options = {}, extension = format.extensions[0]) {
    const columns = [...(kinds instanceof Map ? kinds : Object.entries(kinds))].map(([name, kind]) => ({
      name,
      type: { kind },
      nullable: true,
    }));
    async function* batches() {
      const writer = new WireWriter();
      for (const row of rows) {
        for (const value of row) writer.text(value);
        writer.endRow();
        if (writer.rows === 1000) yield writer.take();
      }
      if (writer.rows > 0) yield writer.take();
    }
    const pieces = [];
    for await (const piece of format.encode(columns, batches(), format.options.parse(options), extension))
      pieces.push(piece);
    return Buffer.concat(pieces).toString();
  }

  return { inspect, read, write, path: folder.path(`t${format.extensions[0]}`) };
}
