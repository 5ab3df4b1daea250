// Starts processes for its parent, and tells it what becomes of them. It must stay small, as that is its use.
import { type Launch, type ProcessEvent, startProcess } from './start-process.ts';

export type Order = [id: number, launch: Launch];
export type News = [id: number, event: ProcessEvent];

/** Between so many starts it reports, so that the parent prepares more while it works. */
const STARTS_A_TURN = 8;
/** News of a start waits so long, as that of a quick command's end can then go with it. */
const START_DELAY_MS = 10;
const MOST_UNSENT_CHARACTERS = 1024 * 1024;

const parent = Number(process.argv[2]);
const orders: Order[] = [];
let news: News[] = [];
let unsent = 0;
let room = roomToCome();
let isDue = false;
let late: NodeJS.Timeout | undefined;

function roomToCome(): { made: Promise<void>; make(): void } {
  let make = (): void => undefined;
  const made = new Promise<void>((resolve) => {
    make = resolve;
  });
  return { made, make };
}

const sizeOf = (event: ProcessEvent): number => (event.type === 'printed' ? event.text.length : 0);

function tell(id: number, event: ProcessEvent): Promise<void> | undefined {
  news.push([id, event]);
  unsent += sizeOf(event);
  if (event.type === 'started') late ??= setTimeout(workSoon, START_DELAY_MS);
  else workSoon();
  return unsent > MOST_UNSENT_CHARACTERS ? room.made : undefined;
}

function report(): void {
  const size = news.reduce((sum, [, event]) => sum + sizeOf(event), 0);
  process.send?.(news, () => {
    unsent -= size;
    if (size === 0) return;
    room.make();
    room = roomToCome();
  });
  news = [];
  clearTimeout(late);
  late = undefined;
}

function work(): void {
  isDue = false;
  if (news.length > 0) report();
  for (const [id, launch] of orders.splice(0, STARTS_A_TURN)) {
    // What a dead parent ordered may be ordered again by the run's next process.
    if (process.ppid !== parent) process.exit();
    startProcess(launch, (event) => tell(id, event));
  }
  if (orders.length > 0) workSoon();
}

function workSoon(): void {
  if (!isDue) setImmediate(work);
  isDue = true;
}

process.on('message', (more: Order[]) => {
  for (const order of more) orders.push(order);
  workSoon();
});
process.on('disconnect', () => process.exit());
// Ctrl-C and service managers signal this process too, and that is for the parent to act on.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => undefined);
report();
