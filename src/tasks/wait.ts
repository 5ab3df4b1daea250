import { waitKind } from '../workflow/kinds/wait.ts';
import { defineTask } from './task.ts';

/** The machine waits for events itself, and hands over only a wait for a file. */
export const waitTask = defineTask({
  ...waitKind,
  isContained: true,
  async run({ file = '', delete: deletes = false, settle = 1000 }, context) {
    const { waitForFile } = await import('./wait-for-file.ts');
    return { outputs: [['file', { type: 'string', text: await waitForFile({ file, deletes, settle }, context) }]] };
  },
});
