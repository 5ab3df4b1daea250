// Every task kind, mapping step, command and API route, on an input and on one ten times its size.
// BENCH_ONLY=steps/join,tasks runs the cases whose "subject/name/shape" holds one of those texts, BENCH_SCALE multiplies
// the sizes, and BENCH_CPU=1 gives CPU time on Linux, for a busy machine. BENCH_KEEP=folder leaves the projects there.
import { timeCommands } from './widely/commands.ts';
import { timeRoutes } from './widely/routes.ts';
import { timeSteps } from './widely/steps.ts';
import { timeTasks } from './widely/tasks.ts';

export default async function widely(): Promise<void> {
  for (const subject of [timeTasks, timeSteps, timeCommands, timeRoutes]) await subject();
}
