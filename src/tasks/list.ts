import { commandTask } from './command.ts';
import { emailTask } from './email.ts';
import { flowTask } from './flow.ts';
import { httpTask } from './http.ts';
import { replicateTask } from './replicate.ts';
import { scriptTask } from './script.ts';
import { sessionTask } from './session.ts';
import { sqlTask } from './sql.ts';
import type { WorkTask } from './task.ts';
import { waitTask } from './wait.ts';
import { workflowTask } from './workflow.ts';

export const workTasks: WorkTask[] = [
  replicateTask,
  sqlTask,
  sessionTask,
  commandTask,
  workflowTask,
  emailTask,
  httpTask,
  scriptTask,
  waitTask,
  flowTask,
];
