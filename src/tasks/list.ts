import { commandTask } from './command.ts';
import type { WorkTask } from './task.ts';
import { workflowTask } from './workflow.ts';

export const workTasks: WorkTask[] = [commandTask, workflowTask];
