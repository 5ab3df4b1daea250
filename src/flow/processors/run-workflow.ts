import * as z from 'zod';
import { text } from '../../definition/fields.ts';
import { expression } from '../expressions.ts';
import { defineProcessor } from '../processor.ts';

export const runWorkflow = defineProcessor({
  kind: 'run_workflow',
  nifi: [],
  summary: 'Runs a workflow for each item, and waits for it. After a crash or a failure, it goes on with that run.',
  options: z.strictObject({
    workflow: text.meta({ description: 'A workflow of this project.' }),
    properties: z.record(z.string(), expression).default({}).meta({ description: "Sets the workflow's variables." }),
  }),
  example: { workflow: 'load_orders', properties: { region: 'eu' } },
  relationships: ['success', 'failure'],
  effects: true,
  check: ({ workflow }, checker) => checker.workflow(['workflow'], workflow),
  create: ({ workflow, properties }, context) => ({
    async each(item, step) {
      const params = Object.entries(properties).map(([name, value]): [string, string] => [name, value.evaluate(item)]);
      const id = step.state.get<string>(item.uuid) ?? context.newRunId();
      step.checkpoint(item.uuid, id);
      const variables = await context.runWorkflow({ name: workflow, params, id });
      step.state.delete(item.uuid);
      step.record('REMOTE_INVOCATION', item, `${workflow}, run ${id}`);
      const attributes = Array.from(variables, ([name, value]) => [`workflow.variable.${name}`, value]);
      step.send(item.with({ 'workflow.run': id, ...Object.fromEntries(attributes) }), 'success');
    },
  }),
});
