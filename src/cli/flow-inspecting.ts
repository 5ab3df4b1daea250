import { pipeline } from 'node:stream/promises';
import { counted, grouped } from '../common/count.ts';
import { formatDuration } from '../common/duration.ts';
import { BadCall, codeOf } from '../common/failure.ts';
import { Problems } from '../definition/problems.ts';
import { hasStore, type ItemSummary, type QueueSummary } from '../flow/inspect.ts';
import { answer, mergedQueues, type Parts, type Question } from '../runtime/flow-questions.ts';
import { findFlow, flowFolder } from '../runtime/flows.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import { print, printJson, table, write } from './output.ts';
import { targetOf, withWorkspace } from './workspace.ts';

export interface FlowOptions extends WorkspaceOptions {
  json?: boolean;
  limit?: number;
  all?: boolean;
}

const MOST_LISTED = 50;
const MOST_RELATIVES = 3;

/** Puts a question to each disk that has the flow's queues, which is more than one only on a cluster. */
type Ask = <Asked extends Question>(question: Asked) => AsyncIterable<Parts[Asked['ask']]>;

const nameOf = (workspace: Workspace, target: string): string =>
  findFlow(workspace.project(new Problems()), targetOf(workspace, target), new Problems()).name;

async function disksFor(
  workspace: Workspace,
  name: string,
): Promise<((question: Question) => AsyncIterable<unknown>)[]> {
  const cluster = await workspace.cluster();
  const warn = (line: string): void => void write(process.stderr, `${line}\n`);
  if (cluster) return (await import('../runtime/temporal/flows/asking.ts')).disksOf(workspace, cluster, name, warn);
  const folder = flowFolder(workspace, name);
  return hasStore(folder) ? [(question) => answer(folder, question, workspace.secrets)] : [];
}

function withFlow(target: string, options: FlowOptions, look: (ask: Ask) => Promise<void>): Promise<void> {
  return withWorkspace(options, target, async (workspace) => {
    const name = nameOf(workspace, target);
    const disks = await disksFor(workspace, name);
    if (disks.length === 0) throw new BadCall(`"${name}" has not run yet.`, `Start it with "millrace run ${name}".`);
    await look(async function* (question: Question) {
      for (const ask of disks) yield* ask(question);
    } as Ask);
  });
}

async function all<Part>(parts: AsyncIterable<Part>): Promise<Part[]> {
  const gathered: Part[] = [];
  for await (const part of parts) gathered.push(part);
  return gathered;
}

const printable = (rows: string[][]): string[] =>
  table(rows.map((row) => row.map((cell) => cell.replace(/\p{Cc}/gu, ' '))));

function reasonOf({ held, delayed, nextDue = 0, to }: QueueSummary): string {
  const waits = `${grouped(delayed)} waiting to be tried again, the next in ${formatDuration(nextDue - Date.now())}`;
  return [...(held > 0 ? [`${grouped(held)} held by ${to}`] : []), ...(delayed > 0 ? [waits] : [])].join('; ');
}

export function queues(target: string, processor: string | undefined, options: FlowOptions): Promise<void> {
  return withFlow(target, options, async (ask) => {
    if (processor !== undefined) return listItems(ask, { processor }, options, `Nothing waits for "${processor}".`);
    const counts = await all(ask({ ask: 'counts' }));
    const merged = mergedQueues(counts.flatMap((each) => each.queues));
    const deadLetters = counts.reduce((sum, each) => sum + each.deadLetters, 0);
    if (options.json) return printJson({ queues: merged, deadLetters });
    const rows = merged.map((queue) => [
      `${queue.from ? `${queue.from}.${queue.relationship}` : 'replayed'} -> ${queue.to}`,
      counted(queue.count, 'item'),
      counted(queue.bytes, 'byte'),
      reasonOf(queue),
    ]);
    print(...(rows.length > 0 ? table(rows) : ['Nothing is queued.']), `${counted(deadLetters, 'dead letter')}.`);
  });
}

async function listItems(
  ask: Ask,
  where: { dead: true } | { processor: string },
  { json, limit }: FlowOptions,
  none: string,
): Promise<void> {
  const most = limit ?? (json ? Number.MAX_SAFE_INTEGER : MOST_LISTED);
  const found: ItemSummary[] = (await all(ask({ ask: 'items', where, most: most + 1 }))).flat();
  const [listed, hasMore] = [found.slice(0, most), found.length > most];
  const rows = listed.map(({ id, size, attributes }) => {
    const { filename = '', 'error.processor': processor, 'error.message': message } = attributes;
    return [id, filename, counted(size, 'byte'), processor === undefined ? '' : `${processor}: ${message}`];
  });
  if (json) printJson(listed);
  else print(...(rows.length > 0 ? printable(rows) : [none]), ...(hasMore ? ['There are more. Raise --limit.'] : []));
}

export function dead(target: string, options: FlowOptions): Promise<void> {
  return withFlow(target, options, (ask) => listItems(ask, { dead: true }, options, 'There are no dead letters.'));
}

export function trace(target: string, nameOrId: string, options: FlowOptions): Promise<void> {
  return withFlow(target, options, async (ask) => {
    const most = options.limit ?? MOST_LISTED;
    const traces = (await all(ask({ ask: 'trace', item: nameOrId, most }))).slice(-most);
    if (traces.length === 0)
      throw new BadCall(
        `No item "${nameOrId}" is on record.`,
        'Give its whole file name or id. Old events are not kept.',
      );
    if (options.json) return printJson(traces);
    const some = (word: string, ids: string[] | undefined): string | undefined =>
      ids &&
      `${word} ${ids.slice(0, MOST_RELATIVES).join(', ')}${ids.length > MOST_RELATIVES ? `, … (${grouped(ids.length)})` : ''}`;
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
  return withFlow(target, options, async (ask) => {
    const [item, second] = await all(ask({ ask: 'holds', item: nameOrId }));
    if (!item) {
      throw new BadCall(
        `"${nameOrId}" is neither queued nor a dead letter.`,
        '"millrace flow trace" tells where it went.',
      );
    }
    if (second) throw new BadCall(`Several items are named "${nameOrId}".`, `Give an id, such as ${item}.`);
    await pipeline(ask({ ask: 'content', item }), process.stdout, { end: false }).catch((error: unknown) => {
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
  return withFlow(target, options, async (ask) => {
    const unknowns = options.all ? [] : await all(ask({ ask: 'unknownDead', items }));
    const unknown = items.find((item) => unknowns.every((names) => names.includes(item)));
    if (unknown !== undefined)
      throw new BadCall(`No dead letter is named "${unknown}".`, '"millrace flow dead" lists them.');
    const counts = await all(ask({ ask: 'mend', action, items: options.all ? undefined : items }));
    const count = counts.reduce((sum, each) => sum + each, 0);
    if (!options.all && count === 0)
      throw new BadCall('None of those is a dead letter.', `See "millrace flow dead ${target}".`);
    if (options.json) printJson({ count });
    else print(`${action === 'drop' ? 'Dropped' : 'Queued again'} ${counted(count, 'dead letter')}.`);
  });
}

export function release(target: string, options: FlowOptions): Promise<void> {
  return withWorkspace(options, target, async (workspace) => {
    const cluster = await workspace.cluster();
    if (!cluster) throw new BadCall('This is for flows on a cluster, and MILLRACE_TEMPORAL is not set.');
    const name = nameOf(workspace, target);
    const workers = await (await import('../runtime/temporal/flows/asking.ts')).releaseFlow(cluster, name);
    print(
      `"${name}" goes on without ${workers.join(', ')}. What is queued there is taken up only if that worker returns.`,
    );
  });
}
