import { formatDuration } from '../../common/duration.ts';
import { inLinkOrder } from '../../definition/link-order.ts';
import { type Link, type TaskPlan, tasksWithin } from '../../definition/plan.ts';
import type { DryRun, PlannedValue } from '../../runtime/dry-run.ts';
import { table } from '../output.ts';

function describeLink({ from, when }: Link): string {
  if (when === 'succeeded') return from;
  return `${from} (${when === 'always' ? when : when.text.replace(/\s+/g, ' ').trim()})`;
}

function notesOn(task: TaskPlan): string {
  const hooks = Object.entries(task.hooks).map(([stage, list]) => list.length > 0 && `${stage} hook`);
  const notes = [
    task.after.length > 0 && `after ${task.after.map(describeLink).join(task.join === 'any' ? ' or ' : ' and ')}`,
    task.disabled && 'disabled',
    task.onError !== 'fail' && `on_error: ${task.onError}`,
    task.retry && `${task.retry.attempts} attempts`,
    task.timeout !== undefined && `timeout ${formatDuration(task.timeout)}`,
    task.pool && `pool ${task.pool}`,
    task.mustRun && 'must run',
  ];
  return [...notes, ...hooks].filter(Boolean).join('; ');
}

function taskRows(owner: TaskPlan, above: string[], skipped: Set<string>): string[][] {
  return inLinkOrder(owner.graph?.tasks ?? []).flatMap((task) => {
    const path = [...above, task.name];
    if (skipped.has(path.join('.'))) return [];
    return [[`${'  '.repeat(path.length)}${task.name}`, task.kind, notesOn(task)], ...taskRows(task, path, skipped)];
  });
}

function valueRow({ name, value, origin, task }: PlannedValue): string[] {
  return [
    `  ${task === undefined ? name : `${task}: ${name}`}`,
    value === null ? 'NULL' : (JSON.stringify(value) ?? ''),
    origin,
  ];
}

function sessionLines({ plan, skipped, sessions }: DryRun): string[] {
  return [...tasksWithin(plan.root)].flatMap((chain) => {
    const [path, session] = [chain.map(({ name }) => name).join('.'), sessions.get(chain.at(-1) as TaskPlan)];
    if (!session || skipped.has(path)) return [];
    const rows = session.steps.map(({ name, kind, from, how }) => [
      `  ${name}`,
      kind,
      from.length > 0 ? `from ${from.join(', ')}` : '',
      how,
    ]);
    return [`Steps of ${path} (${session.mapping})`, ...table(rows), ''];
  });
}

export function describeDryRun(dryRun: DryRun): string[] {
  const { plan, values, skipped } = dryRun;
  return [
    `${plan.name} (${plan.file}): a dry run, so nothing was started.`,
    '',
    'Tasks',
    ...table(taskRows(plan.root, [], skipped)),
    '',
    ...sessionLines(dryRun),
    'Values',
    ...table(values.map(valueRow)),
  ];
}
