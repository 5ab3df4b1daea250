import { pipeline } from 'node:stream/promises';
import { formatDuration } from '../common/duration.ts';
import { BadCall, codeOf } from '../common/failure.ts';
import { Problems } from '../definition/problems.ts';
import { FlowView, hasStore, type ItemSummary, mendDeadLetters, type QueueSummary } from '../flow/inspect.ts';
import { findFlow, flowFolder } from '../runtime/flows.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import { counted, grouped, print, printJson, table } from './output.ts';
import { targetOf, withWorkspace } from './workspace.ts';

export interface FlowOptions extends WorkspaceOptions {
  json?: boolean;
  limit?: number;
  all?: boolean;
}

const MOST_LISTED = 50;
const MOST_RELATIVES = 3;

function withFlow(
  target: string,
  options: FlowOptions,
  look: (view: FlowView, folder: string, workspace: Workspace) => unknown,
): Promise<void> {
  return withWorkspace(options, target, async (workspace) => {
    const { name } = findFlow(workspace.project(new Problems()), targetOf(workspace, target), new Problems());
    const folder = flowFolder(workspace, name);
    if (!hasStore(folder)) throw new BadCall(`"${name}" has not run yet.`, `Start it with "millrace run ${name}".`);
    const view = new FlowView(folder);
    try {
      await look(view, folder, workspace);
    } finally {
      view.close();
    }
  });
}

const printable = (rows: string[][]): string[] =>
  table(rows.map((row) => row.map((cell) => cell.replace(/\p{Cc}/gu, ' '))));

function idsOf(view: FlowView, nameOrId: string, isDead: boolean): number[] {
  const ids = view.find(nameOrId, isDead);
  if (ids.length > 0) return ids;
  if (isDead) throw new BadCall(`No dead letter is named "${nameOrId}".`, '"millrace flow dead" lists them.');
  throw new BadCall(`No item "${nameOrId}" is on record.`, 'Give its whole file name or id. Old events are not kept.');
}

function reasonOf({ held, delayed, nextDue = 0, to }: QueueSummary): string {
  const waits = `${grouped(delayed)} waiting to be tried again, the next in ${formatDuration(nextDue - Date.now())}`;
  return [...(held > 0 ? [`${grouped(held)} held by ${to}`] : []), ...(delayed > 0 ? [waits] : [])].join('; ');
}

export function queues(target: string, processor: string | undefined, options: FlowOptions): Promise<void> {
  return withFlow(target, options, (view) => {
    if (processor !== undefined)
      return listItems(view.items({ processor }), options, `Nothing waits for "${processor}".`);
    const [all, { deadLetters }] = [view.queues(), view];
    if (options.json) return printJson({ queues: all, deadLetters });
    const rows = all.map((queue) => [
      `${queue.from ? `${queue.from}.${queue.relationship}` : 'replayed'} -> ${queue.to}`,
      counted(queue.count, 'item'),
      counted(queue.bytes, 'byte'),
      reasonOf(queue),
    ]);
    print(...(rows.length > 0 ? table(rows) : ['Nothing is queued.']), `${counted(deadLetters, 'dead letter')}.`);
  });
}

function listItems(items: Iterable<[unknown, ItemSummary]>, { json, limit }: FlowOptions, none: string): void {
  const most = limit ?? (json ? Infinity : MOST_LISTED);
  const listed: ItemSummary[] = [];
  let hasMore = false;
  for (const [, summary] of items) {
    hasMore = listed.length >= most;
    if (hasMore) break;
    listed.push(summary);
  }
  const rows = listed.map(({ id, size, attributes }) => {
    const { filename = '', 'error.processor': processor, 'error.message': message } = attributes;
    return [id, filename, counted(size, 'byte'), processor === undefined ? '' : `${processor}: ${message}`];
  });
  if (json) printJson(listed);
  else print(...(rows.length > 0 ? printable(rows) : [none]), ...(hasMore ? ['There are more. Raise --limit.'] : []));
}

export function dead(target: string, options: FlowOptions): Promise<void> {
  return withFlow(target, options, (view) =>
    listItems(view.items({ dead: true }), options, 'There are no dead letters.'),
  );
}

export function trace(target: string, nameOrId: string, options: FlowOptions): Promise<void> {
  return withFlow(target, options, (view) => {
    const { uuidOf } = view;
    const ids = idsOf(view, nameOrId, false).slice(-(options.limit ?? MOST_LISTED));
    const traces = ids.map((id) => ({
      id: uuidOf(id),
      events: view.trace(id).map((event) => ({
        ...event,
        id: uuidOf(event.id),
        at: new Date(event.at).toISOString(),
        parents: event.parents?.map(uuidOf),
        children: event.children?.map(uuidOf),
      })),
    }));
    if (options.json) return printJson(traces);
    const some = (word: string, all: string[] | undefined): string | undefined =>
      all &&
      `${word} ${all.slice(0, MOST_RELATIVES).join(', ')}${all.length > MOST_RELATIVES ? `, … (${grouped(all.length)})` : ''}`;
    for (const { id, events } of traces) {
      const rows = events.map(({ at, processor, type, relationship, detail, parents, children }) => [
        `  ${at}`,
        processor,
        type,
        relationship ?? detail ?? some('from', parents) ?? some('into', children) ?? '',
      ]);
      print(id, ...(rows.length > 0 ? printable(rows) : ['  No events are kept.']));
    }
  });
}

export function content(target: string, nameOrId: string, options: FlowOptions): Promise<void> {
  return withFlow(target, options, async (view) => {
    const found = [];
    for (const [item] of view.items(undefined)) {
      if ((item.uuid === nameOrId || item.get('filename') === nameOrId) && found.push(item) > 1) break;
    }
    const [item, second] = found;
    if (!item) {
      throw new BadCall(
        `"${nameOrId}" is neither queued nor a dead letter.`,
        '"millrace flow trace" tells where it went.',
      );
    }
    if (second) throw new BadCall(`Several items are named "${nameOrId}".`, `Give an id, such as ${item.uuid}.`);
    await pipeline(item.content.stream(), process.stdout, { end: false }).catch((error: unknown) => {
      if (codeOf(error) !== 'EPIPE') throw error;
    });
  });
}

export function mend(action: 'replay' | 'drop', target: string, items: string[], options: FlowOptions): Promise<void> {
  if (items.length > 0 === Boolean(options.all)) {
    throw new BadCall(
      `Which dead letters are to be ${action === 'drop' ? 'dropped' : 'replayed'}?`,
      'Give names or ids, or else --all.',
    );
  }
  return withFlow(target, options, async (view, folder, { secrets }) => {
    const ids = options.all ? undefined : items.flatMap((item) => idsOf(view, item, true));
    view.close();
    const count = await mendDeadLetters(folder, { action, ids }, secrets);
    if (ids && count === 0) throw new BadCall('None of those is a dead letter.', `See "millrace flow dead ${target}".`);
    if (options.json) printJson({ count });
    else print(`${action === 'drop' ? 'Dropped' : 'Queued again'} ${counted(count, 'dead letter')}.`);
  });
}
