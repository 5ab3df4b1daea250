import { plainName } from '../../definition/language-fields.ts';
import { DONE, defineControlKind } from '../control-kind.ts';
import { raise } from '../events.ts';

export const raiseKind = defineControlKind({
  kind: 'raise',
  summary: 'Raises an event, which wakes every task that waits for it.',
  options: plainName,
  example: 'totals_ready',
  event: (name) => ({ name, role: 'raises' }),
  begin(name, task) {
    raise(task, name);
    return DONE;
  },
});
