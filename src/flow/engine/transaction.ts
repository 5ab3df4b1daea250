// One step of one processor. Nothing that it does is seen until `apply`, which changes the queues all at once.
import type { Changes } from '../attributes.ts';
import { Content } from '../content.ts';
import type { ProcessorPlan } from '../definition/plan.ts';
import { Item } from '../item.ts';
import type { Adoptable, Fragments, SplitPart, State, Step } from '../processor.ts';
import type { FlowStore } from '../store/flow-store.ts';
import { CLAIMED, queueKey, settleScope, sharedScope } from '../store/keys.ts';
import type { Pile } from '../store/pile.ts';
import { type Ticket, ticketOf } from '../store/ticket.ts';
import { Trail } from '../store/trail.ts';
import { childOf, cloneOf } from './births.ts';
import { deliverClaims } from './claims.ts';
import { Fates } from './fates.ts';
import { Outbox } from './outbox.ts';
import type { Outlet } from './outlet.ts';
import { Splits } from './splits.ts';
import { StepContents } from './step-contents.ts';
import { type ChangedKeys, StepState } from './step-state.ts';

/** The processor whose step it is. */
export interface Owner {
  plan: ProcessorPlan;
  store: FlowStore;
  outlets: Map<string, Outlet>;
  mask(text: string): string;
  /** How long to wait before this item's next try, or undefined if it has had them all. */
  retryDelay(ticket: Ticket): number | undefined;
}

export class Transaction implements Step {
  readonly fates: Fates;
  /** The item that `each` is working on, and whether it is to be tried again. */
  current: Item | undefined;
  isRetrying = false;
  private lastError = '';
  againIn: number | undefined;
  /** Set once an item has been put back. */
  rest: number | undefined;
  hasNotes = false;
  isVouchedFor = false;
  readonly failures: [filename: string, why: string][] = [];
  private readonly outbox: Outbox;
  private readonly contents: StepContents;
  private readonly changes: StepState;
  private readonly records: [type: string, id: number, detail: string][] = [];
  private readonly splits: Splits;
  private readonly unretried = new Set<Ticket>();
  private retryReason = '';
  private markedRecords = 0;
  private markedFailures = 0;

  constructor(private readonly node: Owner) {
    const { store, plan } = node;
    this.fates = new Fates(store);
    this.outbox = new Outbox(store, plan.name, plan.penalty);
    this.splits = new Splits(store);
    this.contents = new StepContents(store);
    this.changes = new StepState(store.state);
  }

  create(parents: Item | Iterable<Item> | undefined, changes?: Changes, content = Content.empty): Item {
    return childOf(this.node.store, parents instanceof Item ? [parents] : (parents ?? []), changes, content);
  }

  send(item: Item, relationship: string): void {
    const outlet = this.outlet(relationship);
    let sent = ticketOf(item).isResolved ? cloneOf(this.node.store, item) : item;
    const ticket = ticketOf(sent);
    if (outlet.isRetried && this.triesAgain(sent)) return;
    if (outlet.isFailure) {
      // A processor that sends an item to a failure by itself has not said why.
      const message = this.lastError || `It was routed to "${relationship}".`;
      sent = sent.with({ 'error.message': message, 'error.processor': this.node.plan.name });
      ticket.isPenalized = true;
      this.failures.push([sent.get('filename') ?? '', message]);
      this.records.push(['ERROR', sent.id, message]);
    }
    this.fates.finish(ticket);
    this.outbox.add(this.contents.storable(sent), outlet);
  }

  fail(item: Item, message: string, relationship = this.node.plan.failures[0] ?? 'failure'): void {
    this.lastError = this.node.mask(message);
    ticketOf(item).isPenalized = true;
    const errors = { 'error.message': this.lastError, 'error.processor': this.node.plan.name };
    this.send(this.outlet(relationship).isFailure ? item : item.with(errors), relationship);
    this.lastError = '';
  }

  drop(item: Item): void {
    this.fates.finish(ticketOf(item));
    this.records.push(['DROP', item.id, '']);
  }

  split(parent: Item, relationship: string, firstIndex: number, part?: SplitPart): Fragments {
    const outlet = this.outlet(relationship);
    return this.splits.begin(parent, firstIndex, part, (item) => this.outbox.add(this.contents.storable(item), outlet));
  }

  penalize(item: Item, waits = true): void {
    ticketOf(item).isPenalized = waits;
  }

  hold(item: Item): void {
    this.fates.hold(ticketOf(item));
  }

  unpile(pile: Pile): Iterable<Item> {
    this.fates.finishShelved(pile);
    // Its shelved items cannot be tried again, and it must not be torn apart.
    if (pile.shelved.length > 0) for (const item of pile.live) this.unretried.add(ticketOf(item));
    return pile;
  }

  defer(item: Item, delay: number): void {
    this.fates.defer(ticketOf(item), delay);
  }

  putBack(item: Item, rest: number): void {
    this.fates.putBack(ticketOf(item));
    this.rest = Math.max(this.rest ?? 0, rest);
  }

  putBackPile(pile: Pile, rest: number): void {
    this.fates.putBackShelved(pile);
    for (const item of pile.live) this.fates.putBack(ticketOf(item));
    this.rest = Math.max(this.rest ?? 0, rest);
  }

  write: Step['write'] = (chunks) => this.contents.write(chunks);
  writeFile: Step['writeFile'] = (make) => this.contents.writeFile(make);
  pathOf: Step['pathOf'] = (content) => this.contents.pathOf(content);

  soleFile({ content: { source, start } }: Item): string | undefined {
    return typeof source === 'string' && start === 0 && this.node.store.files.isUsedOnce(source) ? source : undefined;
  }

  movedAway(path: string): void {
    this.node.store.files.movedAway(path);
  }

  adopt<File extends Adoptable>(files: File[], relationship: string): File[] {
    const claims = this.node.store.queue(queueKey(CLAIMED, this.node.plan.name, relationship));
    const moved = new Map<number, string>();
    try {
      return this.contents.claim(files, claims, moved);
    } finally {
      deliverClaims(claims, new Transaction(this.node), ({ id }) => moved.get(id));
    }
  }

  get state(): State {
    return this.changes.of(this.node.plan.name);
  }

  shared(name: string): State {
    return this.changes.of(sharedScope(name));
  }

  checkpoint(key: string, value: unknown): void {
    this.node.store.checkpoint(this.node.plan.name, key, value);
  }

  checkpoints<Value>(): Map<string, Value> {
    return this.node.store.state.entries(this.node.plan.name) as Map<string, Value>;
  }

  vouch(): void {
    this.isVouchedFor = true;
  }

  get owner(): string {
    return `${this.node.store.prefix} ${this.node.plan.name}`;
  }

  now(): number {
    return this.node.store.time.now();
  }

  afterCommit(note: unknown): void {
    this.changes.of(settleScope(this.node.plan.name)).set(String(this.node.store.nextId++).padStart(15, '0'), note);
    this.hasNotes = true;
  }

  record(event: string, item: Item, detail: string): void {
    const ticket = ticketOf(item);
    if (event === 'RECEIVE' && ticket.origin?.type === 'CREATE') ticket.origin = { type: event, parents: [] };
    this.records.push([event, ticket.id, detail]);
  }

  again(delay: number): void {
    this.againIn = Math.min(this.againIn ?? delay, delay);
  }

  /** Starts on one item, whose work `undo` can take back. */
  begin(item: Item): void {
    this.current = item;
    this.isRetrying = false;
    this.outbox.mark();
    this.fates.mark();
    this.changes.mark();
    this.markedRecords = this.records.length;
    this.markedFailures = this.failures.length;
  }

  undo(): void {
    this.outbox.undo();
    this.fates.undo();
    this.changes.undo();
    this.records.length = this.markedRecords;
    this.failures.length = this.markedFailures;
  }

  /** Takes back what was done for the current item, and queues it for its next try. */
  retry(item: Item): void {
    const ticket = ticketOf(item);
    this.fates.defer(ticket, this.node.retryDelay(ticket) ?? 0);
    ticket.attempts++;
    ticket.isPenalized = false;
    this.records.push(['RETRY', ticket.id, this.retryReason]);
  }

  apply(): ChangedKeys {
    const noted = new Trail('');
    for (const [type, id, detail] of this.records) noted.note(type, id, detail);
    this.outbox.deliver(noted.events, this.splits.end());
    this.fates.apply();
    this.contents.close();
    return this.changes.apply();
  }

  abandon(): void {
    this.outbox.undoAll();
    this.fates.undoAll();
    this.contents.close();
  }

  private triesAgain(item: Item): boolean {
    const input = ticketOf(this.current ?? item);
    if (!input.segment || this.unretried.has(input) || this.node.retryDelay(input) === undefined) return false;
    this.retryReason = this.lastError;
    if (this.current) this.isRetrying = true;
    else this.retry(item);
    return true;
  }

  private outlet(relationship: string): Outlet {
    const outlet = this.node.outlets.get(relationship);
    if (!outlet) throw new Error(`There is no relationship "${relationship}".`);
    return outlet;
  }
}
