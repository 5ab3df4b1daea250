import { join } from 'node:path';
import { createJiti } from 'jiti';
import * as z from 'zod';
import { Failure, messageOf } from '../../common/failure.ts';
import { codePath } from '../../connectors/local/project-path.ts';
import { oneOrMore, text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';
import { sendResults, viewOf } from '../user-code.ts';

const longForm = z.strictObject({
  file: text.meta({ description: 'A TypeScript or JavaScript module.' }),
  export: text.prefault('default').meta({ description: 'The function to call.' }),
  relationships: oneOrMore(text).default([]).meta({ description: 'Those that it has beside success and failure.' }),
  properties: z.record(z.string(), expression).default({}).meta({ description: 'Values for the script.' }),
});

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
        await sendResults(returned, item, step, file);
      },
    };
  },
});
