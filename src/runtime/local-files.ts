// Finds the tasks that share one machine's files, and that a cluster might run on different machines.
import { posix } from 'node:path';
import { Failure } from '../common/failure.ts';
import type { Compiled } from '../definition/compile.ts';
import { hooksOf, type TaskPlan, type WorkflowPlan } from '../definition/plan.ts';
import type { Problems } from '../definition/problems.ts';
import { workTasks } from '../tasks/list.ts';

const LOCAL_URL = /^(?:sqlite|duckdb|file):(?!:memory:)(?:\/\/)?([^?]*)/i;
const REMOTE_URL = /^[a-z][a-z\d+.-]+:\/\//i;

interface Placed {
  task: TaskPlan;
  label: string | undefined;
  /** Within a `for_each`, whose rounds may each go elsewhere. */
  repeats: boolean;
}

function* placed(task: TaskPlan, above?: Placed): Generator<Placed> {
  const repeats = above?.repeats === true || above?.task.kind === 'for_each';
  const own = { task, label: task.runsOn ?? above?.label, repeats };
  if (!task.disabled) {
    yield own;
    for (const inner of [...hooksOf(task), ...(task.graph?.tasks ?? [])]) yield* placed(inner, own);
  }
}

/** What a command or a script does with files cannot be known. */
async function pathsOf({ kind, options }: TaskPlan, plan: WorkflowPlan, root: string): Promise<string[]> {
  const { connection, from, to, file, attach } = Object(options) as Record<string, unknown>;
  const declared = workTasks.find((each) => each.kind === kind);
  const movements = await (async () => declared?.movements?.(options, { root, plan }) ?? [])().catch(
    (error: unknown) => {
      if (error instanceof Failure) return [];
      throw error;
    },
  );
  const places = movements.flatMap(({ reads, writes }) => [...reads, ...writes]);
  const isText = (value: unknown): value is string => typeof value === 'string';
  const connections = [connection, from, to, ...places.map((place) => place.connection)].filter(isText);
  const files = [kind === 'wait' && file, attach, ...places.map((place) => !place.connection && place.name)].flat();
  const paths = [
    // Mail that is written to a folder is read by no other task.
    ...(kind === 'email' ? [] : connections).map((name) => LOCAL_URL.exec(plan.connections[name]?.url ?? name)?.[1]),
    ...files.filter(isText).filter((name) => !REMOTE_URL.test(name)),
  ];
  return [...new Set(paths.filter(isText).map((path) => posix.normalize(path).replace(/(.)\/$/, '$1')))];
}

function* foldersOf(path: string): Generator<string> {
  for (let folder = path; posix.dirname(folder) !== folder; folder = posix.dirname(folder)) yield posix.dirname(folder);
}

export async function warnOfLocalFiles({ plan, reader }: Compiled, root: string, problems: Problems): Promise<void> {
  const users = new Map<string, Placed[]>();
  for (const each of placed(plan.root)) {
    for (const path of await pathsOf(each.task, plan, root))
      users
        .set(path, users.get(path) ?? [])
        .get(path)
        ?.push(each);
  }
  for (const [path, own] of users) {
    const [first, ...others] = new Set([...own, ...[...foldersOf(path)].flatMap((folder) => users.get(folder) ?? [])]);
    const other = others.find(({ label }) => label === undefined || label !== first?.label);
    const isStrewn = first?.repeats && first.label === undefined;
    const node = first && reader.tasks.get((other ?? first).task)?.node;
    if (!node || !(other || isStrewn)) continue;
    const who = other
      ? `"${first.task.name}" and "${other.task.name}" both use`
      : `Each round of "${first.task.name}" uses`;
    problems.warn(
      node,
      `${who} ${path}, which is on one machine, and a cluster may run them on different ones.`,
      'Give them the same "runs_on" label, of the workers that can see it.',
    );
  }
}
