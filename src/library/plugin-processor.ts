import type { Processor, Step } from '../flow/processor.ts';
import { sendResults, viewOf } from '../flow/user-code.ts';
import type { ProcessorPlugin } from './plugin-types.ts';
import { connected } from './rows.ts';

export function processorOf(plugin: ProcessorPlugin): Processor {
  const { kind, summary, options, example, effects, isContained, relationships = [], poll } = plugin;
  return {
    ...{ kind, nifi: [], summary, options, example, effects, isContained },
    input: poll ? 'none' : 'required',
    relationships: [...new Set(['success', ...(poll ? [] : ['failure']), ...relationships])],
    create(given, context) {
      const surroundings = connected(context);
      const within = (step: Step) => ({ ...surroundings, state: step.state });
      if (poll)
        return { poll: async (step) => sendResults(await poll(given, within(step)), undefined, step, `"${kind}"`) };
      return {
        each: async (item, step) =>
          sendResults(await plugin.process?.(viewOf(item), given, within(step)), item, step, `"${kind}"`),
      };
    },
  };
}
