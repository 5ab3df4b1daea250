import * as z from 'zod';
import { Failure } from '../../common/failure.ts';
import { DONE, defineControlKind } from '../control-kind.ts';
import { halt } from '../halt.ts';

export const controlKind = defineControlKind({
  kind: 'control',
  summary: 'Fails, stops or aborts itself, the graph that holds it, or the whole workflow.',
  options: z.enum([
    'fail_me',
    'fail_parent',
    'stop_parent',
    'abort_parent',
    'fail_workflow',
    'stop_workflow',
    'abort_workflow',
  ]),
  example: 'fail_workflow',
  steers: true,
  begin(action, task) {
    const [verb, object] = action.split('_');
    if (object === 'me') throw new Failure('It failed itself, with "control: fail_me".');
    const target = object === 'parent' ? task.graph : task.run.root;
    if (verb === 'fail') {
      target.edit().failedBy = [...(target.state.failedBy ?? []), task.path];
      return DONE;
    }
    const status = verb === 'stop' ? 'STOPPED' : 'ABORTED';
    const error = `The control task "${task.path}" ${status.toLowerCase()} ${target.path ? `"${target.path}"` : 'the workflow'}.`;
    halt(target, { status, error, by: 'control' });
    // It is one of the tasks that were just halted, but has done its work.
    task.edit().halt = undefined;
    return DONE;
  },
});
