// Which task writes and reads each table, as far as the definitions tell.
import picomatch from 'picomatch';
import { Failure } from '../common/failure.ts';
import { hooksOf, type TaskPlan, type WorkflowPlan } from '../definition/plan.ts';
import { mayHoldPlaceholders } from '../language/placeholders.ts';
import { workTasks } from '../tasks/list.ts';
import type { Place } from '../tasks/movements.ts';
import { withoutPassword } from './bind.ts';

interface TaskName {
  workflow: string;
  task: string;
  kind: string;
}

interface LineageTable {
  id: number;
  connection: string | null;
  name: string;
  /** Set on a name that is filled in when this workflow or task runs, and so may mean another table elsewhere. */
  within: string | null;
  readBy: TaskName[];
  writtenBy: (TaskName & { from: number[] })[];
}

export interface Lineage {
  tables: LineageTable[];
  unknown: (TaskName & { reason: string })[];
}

function* tasksOf(task: TaskPlan, path: string): Generator<[string, TaskPlan]> {
  if (task.disabled) return;
  yield [path, task];
  for (const hook of hooksOf(task)) yield* tasksOf(hook, `${path}:${hook.name}`);
  for (const inner of task.graph?.tasks ?? []) yield* tasksOf(inner, path ? `${path}.${inner.name}` : inner.name);
}

class Tables {
  /** By where they really are, so that two names for one connection meet. */
  private readonly stores = new Map<string | undefined, Map<string, LineageTable>>();
  readonly all: LineageTable[] = [];

  find({ connection, name }: Place, { workflow, task }: TaskName, plan: WorkflowPlan): LineageTable {
    const url =
      (connection && Object.hasOwn(plan.connections, connection) && plan.connections[connection]?.url) || connection;
    const isSessionParameter = /(?<!\$)\$(InputFile|OutputFile|LookupFile|Param)/i.test(name);
    const within = isSessionParameter ? `${workflow}.${task}` : mayHoldPlaceholders(name) ? workflow : null;
    const store = this.stores.get(url) ?? new Map<string, LineageTable>();
    const key = `${within} ${connection === undefined ? name : name.toLowerCase()}`;
    const [known] = store.values();
    const shown =
      known?.connection ?? (connection === undefined ? null : withoutPassword(connection).replace(/\?.*/s, ''));
    const table = store.get(key) ?? { id: this.all.length, connection: shown, name, within, readBy: [], writtenBy: [] };
    this.stores.set(url, store.set(key, table));
    this.all[table.id] = table;
    return table;
  }

  /** A task that takes a pattern takes every known table that fits it. */
  spreadPatterns(): void {
    for (const store of this.stores.values()) {
      const isPattern = ({ name }: LineageTable): boolean => /[*?]/.test(name);
      const tables = [...store.values()];
      for (const pattern of tables.filter(isPattern)) {
        const fits = picomatch(pattern.name, { dot: true, bash: true, nocase: true, nonegate: true });
        for (const table of tables.filter((each) => !isPattern(each) && fits(each.name))) {
          for (const reader of pattern.readBy) noteRead(table, reader);
          for (const { from, ...writer } of pattern.writtenBy) noteWrite(table, writer, from);
        }
      }
    }
  }
}

const isSame = (a: TaskName, b: TaskName): boolean => a.workflow === b.workflow && a.task === b.task;

function noteRead({ readBy }: LineageTable, reader: TaskName): void {
  if (!readBy.some((each) => isSame(each, reader))) readBy.push(reader);
}

function noteWrite({ writtenBy }: LineageTable, writer: TaskName, from: number[]): void {
  const earlier = writtenBy.find((each) => isSame(each, writer));
  if (earlier) earlier.from = [...new Set([...earlier.from, ...from])];
  else writtenBy.push({ ...writer, from: [...new Set(from)] });
}

export async function lineageOf(root: string, plans: WorkflowPlan[]): Promise<Lineage> {
  const tables = new Tables();
  const unknown: Lineage['unknown'] = [];
  const kinds = new Map(workTasks.map((spec) => [spec.kind, spec]));
  for (const plan of plans) {
    for (const [task, { kind, options }] of tasksOf(plan.root, '')) {
      const named = { workflow: plan.name, task, kind };
      try {
        for (const { reads, writes } of (await kinds.get(kind)?.movements?.(options, { root, plan })) ?? []) {
          const read = reads.map((place) => tables.find(place, named, plan));
          for (const table of read) noteRead(table, named);
          for (const place of writes)
            noteWrite(
              tables.find(place, named, plan),
              named,
              read.map(({ id }) => id),
            );
        }
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        unknown.push({ ...named, reason: error.problem });
      }
    }
  }
  tables.spreadPatterns();
  return { tables: tables.all, unknown };
}
