import { commandTask } from './command.ts';
import { replicateTask } from './replicate.ts';
import { sqlTask } from './sql.ts';
import type { WorkTask } from './task.ts';
import { workflowTask } from './workflow.ts';

export const workTasks: WorkTask[] = [replicateTask, sqlTask, commandTask, workflowTask];
