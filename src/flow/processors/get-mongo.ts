import { Content } from '../content.ts';
import { choice, whole } from '../fields.ts';
import { findOptions, mongoServices } from '../mongo/collection.ts';
import { defineProcessor } from '../processor.ts';
import { recordWriter, writerRole } from '../records/records.ts';

const example = {
  client_service: 'mongo',
  mongo_database_name: 'shop',
  mongo_collection_name: 'orders',
  query: '{"paid": true}',
};

export const getMongo = defineProcessor({
  kind: 'get_mongo',
  nifi: ['GetMongo'],
  summary: 'Gives the documents that a MongoDB query finds, as JSON.',
  example,
  options: findOptions.extend({
    results_per_flowfile: whole
      .optional()
      .meta({ description: 'Gives lists of this many. By default each is an item.' }),
    json_type: choice(['Extended', 'Standard'])
      .prefault('Extended')
      .meta({ description: 'Standard writes ids and dates as text, and decimals as numbers.' }),
  }),
  services: mongoServices,
  input: 'optional',
  relationships: ['success', 'original', 'failure'],
  async create(options, context) {
    const { finder } = await import('../mongo/find.ts');
    const most = options.results_per_flowfile;
    return finder(options, options.json_type === 'Extended', context, async (documents, { item, attributes }, step) => {
      const waiting: string[] = [];
      function send(): void {
        const text = waiting.splice(0).join(',');
        const content = Content.of(most ? `[${text}]` : text);
        step.send(step.create(item, { ...attributes, 'mime.type': 'application/json' }, content), 'success');
      }
      for await (const document of documents) if (waiting.push(document) >= (most || 1)) send();
      if (waiting.length > 0) send();
    });
  },
});

export const getMongoRecord = defineProcessor({
  kind: 'get_mongo_record',
  nifi: ['GetMongoRecord'],
  summary: 'Gives the documents that a MongoDB query finds, as one item of records.',
  example: { ...example, record_writer: 'csv' },
  options: findOptions.extend({ record_writer: recordWriter }),
  services: { ...mongoServices, record_writer: writerRole },
  input: 'optional',
  relationships: ['success', 'original', 'failure'],
  async create(options, context) {
    const { finder } = await import('../mongo/find.ts');
    const { readJson } = await import('../records/json.ts');
    const { writeRecords } = await import('../records/io.ts');
    const writer = await context.service(writerRole, options.record_writer);
    async function* linesOf(documents: AsyncIterable<string>): AsyncGenerator<string> {
      for await (const document of documents) yield `${document}\n`;
    }
    return finder(options, false, context, async (documents, { item, attributes }, step) => {
      const found = step.create(item, attributes, await step.write(linesOf(documents)));
      const written = await writeRecords(writer, await readJson(found), found, step);
      step.send(found.with(written.attributes, written.content), 'success');
    });
  },
});
