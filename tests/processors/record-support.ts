import { runProcessor } from '../flow/support.ts';

export const SERVICES = {
  csv: { csv_reader: {} },
  json: { json_tree_reader: {} },
  avro: { avro_reader: {} },
  to_csv: { csv_record_set_writer: {} },
  to_json: { json_record_set_writer: {} },
  to_avro: { avro_record_set_writer: {} },
};

/** Runs a processor that can name the usual readers and writers, and those in `services`. */
export function withRecords(processor, items, { services, ...options } = {}) {
  return runProcessor(processor, items, { ...options, services: { ...SERVICES, ...services } });
}

/** One item through convert_record. A reader or writer is one of the usual names, or a service's body. */
export async function convert(reader, writer, content) {
  const services = { reader: SERVICES[reader] ?? reader, writer: SERVICES[`to_${writer}`] ?? writer };
  const out = await withRecords({ convert_record: { record_reader: 'reader', record_writer: 'writer' } }, [content], {
    services,
  });
  return out.success?.[0] ?? { error: out.failure[0].attributes['error.message'] };
}

export const schema = (fields) =>
  JSON.stringify({
    type: 'record',
    name: 'row',
    fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
  });

export const texts = (items = []) => items.map(({ text }) => text);
export const errorOf = (items) => items[0].attributes['error.message'];
