// How a processor or a service is declared, and what the engine gives it.
import type * as z from 'zod';
import { Failure } from '../common/failure.ts';
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Capability, Path } from '../definition/component.ts';
import type { Changes } from './attributes.ts';
import type { Content } from './content.ts';
import type { Item } from './item.ts';
import type { Pile } from './store/pile.ts';

type Done = void | Promise<void>;

/** Thrown by a worker, it undoes the step and fails no item: they stay queued, and the processor is in trouble. */
export class Postponed extends Failure {}

/** JSON by key, kept from run to run. What a step sets is committed with its items, or not at all. */
export interface State {
  get<Value>(key: string): Value | undefined;
  set(key: string, value: unknown): void;
  delete(key: string): void;
  entries<Value>(): Map<string, Value>;
}

export interface Fragments {
  /** Sends the next fragment. It inherits the parent's attributes. */
  add(content: Content, changes?: Changes): void;
}

/** For a split that is spread over several steps: its count must be known, and `given` fragments went before. */
export interface SplitPart {
  identifier: string;
  count: number;
  given: number;
}

/**
 * One transaction. Every item that the processor was given must be sent, dropped, failed, held or put back, once.
 * When the processor throws, all that it did for that item (or batch) is undone, and the item fails.
 */
export interface Step {
  /** A new item, which exists once it is sent. It inherits from one parent, or what several agree on. */
  create(parents: Item | Iterable<Item> | undefined, changes?: Changes, content?: Content): Item;
  /** Sending an item a second time sends a copy of it. */
  send(item: Item, relationship: string): void;
  /** Sends it with `error.message` and `error.processor`, by default to the first of `failures`. It is logged. */
  fail(item: Item, message: string, relationship?: string): void;
  drop(item: Item): void;
  /** One to many, in flat memory. The engine writes the four fragment attributes. The parent is still to be sent. */
  split(parent: Item, relationship: string, firstIndex: 0 | 1, part?: SplitPart): Fragments;
  /** Whether it waits on the next route that loops back. `fail` turns this on. Call it before `send`. */
  penalize(item: Item, waits?: boolean): void;

  /** Keeps it for a later step to send. It stays in its durable queue, and is given again after a restart. */
  hold(item: Item): void;
  /** Gives the held items of a pile. Each must now be sent or failed. */
  unpile(pile: Pile): Iterable<Item>;
  /** Like `putBack`, for all the held items of a pile. */
  putBackPile(pile: Pile, rest: number): void;
  /** Leaves it in its queue, and gives it again after this many milliseconds. Others overtake it. */
  defer(item: Item, delay: number): void;
  /** Leaves it at the head of its queue, and rests the whole processor for this many milliseconds. */
  putBack(item: Item, rest: number): void;

  /** Streams bytes into new content. For bytes in memory, use `Content.of`. */
  write(chunks: AsyncIterable<Uint8Array | string> | Iterable<Uint8Array | string>): Promise<Content>;
  /** New content from a file that `make` creates at the path it is given. */
  writeFile(make: (path: string) => Done): Promise<Content>;
  /** A file that holds just this content, to be read until the step ends. */
  pathOf(content: Content): Promise<string>;
  /** The file that holds its content, if no other item needs it. It may be moved away if the item then ends. */
  soleFile(item: Item): string | undefined;
  /** Says that a `soleFile` has been moved away. */
  movedAway(path: string): void;
  /** Moves files into the flow as new items, at once and for good. Gives those that could not be renamed. */
  adopt<File extends Adoptable>(files: File[], relationship: string): File[];

  /** This processor's own. */
  state: State;
  /** What all processors of the flow share under this name. */
  shared(name: string): State;
  /** Sets a key of `state` on disk now, whatever becomes of the step: a note of what is about to be done outside. */
  checkpoint(key: string, value: unknown): void;
  /** `state` without this step's own changes: what a crash would leave after the next checkpoint. */
  checkpoints<Value>(): Map<string, Value>;
  /** Says that doing this step again would change nothing outside, so that the next need not wait for its commit. */
  vouch(): void;
  /** Names this processor and this copy of the flow's store. State whose key starts with it stays on this disk. */
  readonly owner: string;
  /** The time by which items age: `Date.now()`, less what the clock has been set forward by. */
  now(): number;
  /** Once this step is on disk, `settle` gets this JSON, and again after a crash until it has returned. */
  afterCommit(note: unknown): void;

  /** Adds to an item's provenance. The engine records creation, changes, routes and ends itself. */
  record(event: 'RECEIVE' | 'FETCH' | 'SEND' | 'REMOTE_INVOCATION', item: Item, detail: string): void;
  /** Asks for `poll` or `idle` again after this many milliseconds. A source that has more to give passes 0. */
  again(delay: number): void;
}

export interface Adoptable {
  path: string;
  size: number;
  attributes: Changes;
}

/** A processor at work. It has `each` or `batch` if it takes items, and `poll` or `listen` if it is a source. */
export interface Worker {
  /** Return no promise unless there is something to wait for: this is called a million times a second. */
  each?(item: Item, step: Step): Done;
  /** In place of `each`. If it throws, every item of the batch fails. */
  batch?(items: Item[], step: Step): Done;
  /** Called while it holds items and nothing more is on its way. `isLast`: a run without --watch is about to end. */
  idle?(step: Step, isLast: boolean): Done;
  /** Called on its schedule, or once without --watch. With `input: 'optional'`, only when no route leads here. */
  poll?(step: Step): Done;
  /** Starts listening, and resolves when it is ready. Items come in through `context.receive`. */
  listen?(): Promise<void>;
  /** Does what `afterCommit` asked for, such as deleting a source. It must be safe to repeat. */
  settle?(note: never): Done;
  close?(): Done;
}

/** A kind of service, such as a record reader, and the type of what it gives. */
export interface Role<Service> {
  name: string;
  /** Never set. */
  type?: Service;
}

export interface ServiceContext extends WorkContext {
  /** Its name in the flow, as `group.name`. */
  name: string;
  /** A connection's name, or a URL, as settings with their placeholders filled in. */
  connection(name: string): ConnectionSettings;
  /** The service that an option listed under `services` names. All its users share one. */
  service<Service>(role: Role<Service>, name: string): Promise<Service>;
}

export interface ProcessorContext extends ServiceContext {
  /** Whether the flow runs until it is interrupted. */
  isWatching: boolean;
  /** Whether the flow gives it a schedule, which `wake` then leaves in force. */
  isScheduled: boolean;
  /** Where a relationship leads: nowhere, only back to this processor, or on. */
  leads(relationship: string): 'end' | 'self' | 'on';
  /** Asks for `poll` or `idle` soon, from outside a step. */
  wake(): void;
  /** Has `idle` called when a step changes this shared state, after `changed` with each key. */
  wakeOn(shared: string, changed: (key: string) => void): void;
  /** For a listener: runs a step, and resolves once it is on disk. */
  receive(work: (step: Step) => Done): Promise<void>;
  /** How many more items its queues take before back pressure, and at least 1. */
  room(): number;
  /** The same for one relationship, and 0 if it is full. */
  roomOn(relationship: string): number;
  /** Whether back pressure asks a listener to refuse more. */
  isFull(): boolean;
  newRunId(): string;
  /** Runs a workflow of the project, or goes on with the run `id`. Rejects unless it succeeds; gives its variables. */
  runWorkflow(call: { name: string; params: [string, string][]; id: string }): Promise<Map<string, string>>;
}

/** Reports what a schema cannot see. Paths start at the kind's body. */
export interface OptionChecker {
  error(path: Path, cause: string, fix: string): void;
  workflow(path: Path, name: string): void;
}

interface Declaration<Options> {
  /** NiFi's type in snake_case. */
  kind: string;
  /** The last part of each NiFi type that it stands for. */
  nifi: string[];
  summary: string;
  /** A strict object. User-named properties are its `properties` key. */
  options: z.ZodType<Options>;
  /** Names that other versions of NiFi show, each with the option that it stands for. */
  aliases?: Record<string, string>;
  /** A body, as it is written under the kind's key. */
  example: unknown;
  /** Of a plug-in: a pipeline test may run it. `testing/stand-ins/contained.ts` lists the built-in ones. */
  isContained?: boolean;
  /** The options that name a service, and the role that each needs. */
  services?: Record<string, Role<unknown>>;
  /** The options that name a connection, and what it must be able to do. */
  connections?: Record<string, Capability>;
  check?(options: Options, checker: OptionChecker): void;
}

export interface Processor<Options = unknown> extends Declaration<Options> {
  /** Default `required`. A listener is refused without --watch. */
  input?: 'required' | 'optional' | 'none' | 'listener';
  relationships: string[] | { of(options: Options): string[] };
  /** The relationships that may be left unrouted, and then lead to the dead-letter queue. Default `failure`. */
  failures?: string[];
  /** Relationships that may be routed although these options never use them. */
  optionalRoutes?: string[];
  /** It changes something outside. Its input is on disk before it is called, and its step is committed at once. */
  effects?: boolean;
  /** The most items in one step. Default 1,000, or 1 with `effects`. */
  batchSize?: number;
  /** Someone is waiting for its effect, so a short batch does not wait for more. */
  isUrgent?: boolean;
  /** Its steps must not overlap, so `concurrent_tasks` does not apply. */
  isSerial?: boolean;
  /** It picks a relationship that has room, so back pressure rests it only when none has. */
  avoidsFullRoutes?(options: Options): boolean;
  /** It lets an item round a loop only so often, so a run without --watch waits for that loop. */
  endsLoops?: boolean;
  /** Milliseconds between polls when the flow gives no `schedule`. Default one minute. */
  pollEvery?: number;
  /** Called when the flow starts. Throwing refuses the run. Reach a heavy implementation by `await import()`. */
  create(options: Options, context: ProcessorContext): Worker | Promise<Worker>;
}

export interface Service<Options = unknown, Given = unknown> extends Declaration<Options> {
  role: Role<Given>;
  /** Called on first use. If the result has a `close` method, it is called when the flow ends. */
  create(options: Options, context: ServiceContext): Given | Promise<Given>;
}

export function defineProcessor<Options>(processor: Processor<Options>): Processor<Options> {
  return processor;
}

export function defineService<Options, Given>(service: Service<Options, Given>): Service<Options, Given> {
  return service;
}
