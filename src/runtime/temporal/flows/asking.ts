// Puts a question about a flow to each disk on which it has run.
import { setTimeout as sleep } from 'node:timers/promises';
import { BadCall, Conflict, Failure, messageOf } from '../../../common/failure.ts';
import { answer, countItems, type Question } from '../../flow-questions.ts';
import { flowFolder } from '../../flows.ts';
import type { Workspace } from '../../workspace.ts';
import type { Cluster } from '../cluster.ts';
import { diskOf, queueOfDisk } from './disk.ts';
import { Mailbox, newAddress } from './mailbox.ts';
import { FlowRecords, queuedIn, type Stock } from './records.ts';

const POLL = 30;
const MOST_UNREAD = 4;
const PATIENCE = 60_000;

type Letter = { part: unknown } | { bytes: string } | { error: string } | { isEnd: true };

const questionsAt = (address: string): string => `${address}-question`;

async function* answerHere(workspace: Workspace, flow: string, question: Question): AsyncIterable<unknown> {
  const folder = flowFolder(workspace, flow);
  yield* answer(folder, question, workspace.secrets);
  if (question.ask !== 'mend') return;
  const items = countItems(folder);
  const records = new FlowRecords(await workspace.store(), flow);
  // Replayed items are not to wait for the flow's next visit.
  const due = question.action === 'replay' && { leftAt: 0 };
  await records.changePlace(({ stocks }) => Object.assign(stocks[diskOf(workspace) ?? ''] ?? {}, items, due));
}

/** The worker's side. */
export async function answerByMail(workspace: Workspace, address: string): Promise<void> {
  const store = await workspace.store();
  const mailbox = new Mailbox<Letter>(store, address);
  const [asked] = await new Mailbox<[string, Question]>(store, questionsAt(address)).collect();
  try {
    for await (const part of asked ? answerHere(workspace, ...asked) : []) {
      await mailbox.send(Buffer.isBuffer(part) ? { bytes: part.toString('base64') } : { part });
      for (const deadline = Date.now() + PATIENCE; await mailbox.isAheadBy(MOST_UNREAD); await sleep(POLL)) {
        if (Date.now() > deadline) throw new Failure('Its answer was not read for a minute.');
      }
    }
    await mailbox.send({ isEnd: true });
  } catch (error) {
    await mailbox.collect();
    await mailbox.send({ error: workspace.secrets.mask(messageOf(error)) });
  }
}

async function* askByMail(
  cluster: Cluster,
  disk: string,
  { worker }: Stock,
  asked: [string, Question],
): AsyncIterable<unknown> {
  const address = newAddress();
  const [questions, mailbox] = [
    new Mailbox(cluster.store, questionsAt(address)),
    new Mailbox<Letter>(cluster.store, address),
  ];
  const done = new AbortController();
  let hasEnded = false;
  try {
    await questions.send(asked);
    await cluster.ensure('flowQuestion', `question/${address}`, [queueOfDisk(cluster.name, disk), address], false);
    const handle = cluster.client.workflow.getHandle(`${cluster.name}/question/${address}`);
    void cluster.client
      .withAbortSignal(done.signal, () => handle.result())
      .catch(() => undefined)
      .then(() => (hasEnded = true));
    for (let isLast = false; !isLast; await sleep(POLL)) {
      isLast = hasEnded;
      for (const letter of await mailbox.collect()) {
        if ('isEnd' in letter) return;
        if ('error' in letter) throw new Failure(`On the worker ${worker}: ${letter.error}`);
        yield 'bytes' in letter ? Buffer.from(letter.bytes, 'base64') : letter.part;
      }
    }
    throw new Failure(`The worker ${worker} has not answered.`, 'See "millrace workers".');
  } finally {
    done.abort();
    await Promise.all([questions.collect(), mailbox.collect()]);
  }
}

/** Gives a way to ask each disk that can be reached, the latest to be used last. `warn` is told of the others. */
export async function disksOf(
  workspace: Workspace,
  cluster: Cluster,
  flow: string,
  warn: (line: string) => void,
): Promise<((question: Question) => AsyncIterable<unknown>)[]> {
  const [{ stocks }, workers] = await Promise.all([new FlowRecords(cluster.store, flow).place(), cluster.workers()]);
  const own = diskOf(workspace);
  const all = Object.entries(stocks).sort(([, a], [, b]) => a.leftAt - b.leftAt);
  const reached = all.flatMap(([disk, stock]) => {
    if (disk === own) return [(question: Question) => answerHere(workspace, flow, question)];
    if (workers.some((each) => each.disk === disk && each.isAlive))
      return [(question: Question) => askByMail(cluster, disk, stock, [flow, question])];
    warn(
      `The worker ${stock.worker} is down. When last seen it had queued items: ${queuedIn(stock)}, and dead letters: ${stock.deadLetters}.`,
    );
    return [];
  });
  if (all.length > 0 && reached.length === 0)
    throw new Failure(`No worker that has run "${flow}" is up.`, 'Start one of them.');
  return reached;
}

/** Gives up the disks whose workers are down, and gives those workers' names. One that returns is taken in again. */
export async function releaseFlow(cluster: Cluster, flow: string): Promise<string[]> {
  const records = new FlowRecords(cluster.store, flow);
  const up = new Set((await cluster.workers()).filter(({ isAlive }) => isAlive).map(({ disk }) => disk));
  const isRunning = await records.isRunning();
  let names: string[] = [];
  await records.changePlace((place) => {
    const down = Object.entries(place.stocks).filter(([disk]) => !up.has(disk));
    if (down.length === 0) throw new BadCall(`No worker that has run "${flow}" is down.`);
    names = down.map(([, { worker }]) => worker);
    for (const [disk] of down) delete place.stocks[disk];
    if (!up.has(place.home)) place.home = undefined;
    if (up.has(place.disk)) return;
    if (isRunning) throw new Conflict(`"${flow}" is still running on that worker.`, 'Wait half a minute.');
    Object.assign(place, { mayMove: true, disk: undefined });
  });
  return names;
}
