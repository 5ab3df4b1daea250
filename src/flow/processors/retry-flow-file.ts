import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { flag, text } from '../../definition/fields.ts';
import { expression, expressionOf } from '../expressions.ts';
import { choice } from '../fields.ts';
import { defineProcessor } from '../processor.ts';
import { parseWhole } from '../signals.ts';

export const retryFlowFile = defineProcessor({
  kind: 'retry_flow_file',
  nifi: ['RetryFlowFile'],
  summary: 'Counts the times that an item has come by, and routes it elsewhere once there are too many.',
  options: z.strictObject({
    retry_attribute: text.prefault('flowfile.retries').meta({ description: 'The attribute that holds the count.' }),
    maximum_retries: expressionOf(parseWhole).prefault(3).meta({ description: 'How often it takes "retry".' }),
    penalize_retries: flag.prefault(true).meta({ description: 'Whether it waits before it loops back.' }),
    fail_on_non_numerical_overwrite: flag.prefault(false).meta({ description: 'Fails a count that is no number.' }),
    reuse_mode: choice(['fail', 'warn', 'reset'], {
      'Fail on Reuse': 'fail',
      'Warn on Reuse': 'warn',
      'Reset Reuse': 'reset',
    })
      .prefault('fail')
      .meta({ description: "What to do with another processor's count." }),
    properties: z.record(z.string(), expression).default({}).meta({ description: 'Attributes to set on giving up.' }),
  }),
  example: { maximum_retries: 5 },
  relationships: ['retry', 'retries_exceeded', 'failure'],
  endsLoops: true,
  create(options, { name, log }) {
    const counter = options.retry_attribute;
    const owner = `${counter}.uuid`;
    return {
      each(item, step) {
        const [written = '0', counted = name] = [item.get(counter), item.get(owner)];
        const reuse = `"${counter}" is already counted by "${counted}".`;
        if (counted !== name && options.reuse_mode === 'fail')
          throw new Failure(reuse, 'Give another "retry_attribute".');
        if (counted !== name && options.reuse_mode === 'warn') log(reuse);
        const isNumber = /^\s*\d+\s*$/.test(written) || options.fail_on_non_numerical_overwrite;
        const retries = 1 + (counted === name && isNumber ? parseWhole(written) : 0);
        const goesOn = retries <= options.maximum_retries(item);
        step.penalize(item, goesOn && options.penalize_retries);
        if (goesOn) return step.send(item.with({ [counter]: String(retries), [owner]: name }), 'retry');
        const given = Object.entries(options.properties).map(([key, value]) => [key, value.evaluate(item)]);
        step.send(item.with({ [counter]: null, [owner]: null, ...Object.fromEntries(given) }), 'retries_exceeded');
      },
    };
  },
});
