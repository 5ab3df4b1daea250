// What Millrace keeps between runs. States and values are JSON that the store does not look into.

/** A holder of runs and tickets that always counts as alive, since Temporal answers for it. */
export const CLUSTER = 'cluster';

export interface NewRun {
  id: string;
  workflow: string;
  createdAt: number;
  definition: StoredDefinition;
  facts: unknown;
  /** What made the server start it. */
  trigger?: string;
  /** Of the runs with one key, only the first is created. */
  key?: string;
}

/** The files that a run was compiled from. Their format is the users' contract, so it needs no migration. */
export interface StoredDefinition {
  hash: string;
  /** The one that holds the workflow comes first. */
  files: { path: string; text: string }[];
}

export interface RunSummary {
  /** Rises with each new run. */
  number: number;
  id: string;
  workflow: string;
  status: string;
  trigger: string | null;
  createdAt: number;
  startedAt: number | null;
  endedAt: number | null;
  error: string | null;
  /** Rises with each change of any run's status, and is never below that time in microseconds. */
  changed: number;
  holder: string | null;
  /** Whether a living process is running it. */
  live: boolean;
  /** Whether the process that was running it has died. */
  interrupted: boolean;
}

export interface RunFilter {
  limit: number;
  workflow?: string;
  status?: string;
  id?: string;
  idPart?: string;
  key?: string;
  notHeldBy?: string;
  /** A run's number. */
  before?: number;
  /** Times of creation. */
  since?: number;
  until?: number;
}

/** With `task`, only its own entries, its hooks' and its tasks'. With `before`, the page that ends there. */
export interface LogFilter {
  task?: string;
  after?: number;
  before?: number;
}

export type NumberedLogEntry = LogEntry & { number: number };

export interface LogEntry {
  task: string;
  attempt: number;
  at: number;
  /** One line or several, with no line break at the end. */
  text: string;
}

export interface StartedProcess {
  tag: string;
  pid: number;
  at: number;
}

/** Written as one transaction. */
export interface Commit {
  run: string;
  summary: { status: string; startedAt?: number; endedAt?: number; error?: string };
  states: { path: string }[];
  logs: LogEntry[];
  processes: StartedProcess[];
  /** The requests that these states have taken in. */
  answered: number[];
  /** Ends the run's hold, and saves these persistent values. */
  finish?: { saved: Record<string, unknown> };
}

export interface Store {
  /** The name under which this process holds runs. */
  readonly owner: string;
  /** Gives the run that has the key. If that is the new one, this process holds it. */
  createRun(run: NewRun): Promise<string>;
  /** Takes hold of a run, unless a living process other than `from` has it. */
  claimRun(id: string, from?: string): Promise<boolean>;
  /** Lets go of a run that was claimed and not changed. */
  releaseRun(id: string): Promise<void>;
  deleteUnstartedRun(id: string): Promise<void>;
  replaceDefinition(id: string, definition: StoredDefinition): Promise<void>;
  commit(commit: Commit): Promise<void>;

  /** Newest first. */
  listRuns(filter: RunFilter): Promise<RunSummary[]>;
  /** It stops counting at the filter's limit. */
  countRuns(filter: RunFilter): Promise<number>;
  /** In the order of their latest changes. */
  changedRuns(after: number, limit: number): Promise<RunSummary[]>;
  readStates<State>(id: string, paths?: string[]): Promise<State[]>;
  readStart<Facts>(id: string): Promise<{ definition: StoredDefinition; facts: Facts }>;
  readProcesses(id: string): Promise<StartedProcess[]>;
  /** Up to a page of entries. */
  readLogs(id: string, filter: LogFilter): Promise<NumberedLogEntry[]>;
  /** Deletes ended runs, the oldest first, and returns their disk space. Runs that are suspended or live stay. */
  prune(limits: { endedBefore: number; mostBytes: number }, signal?: AbortSignal): Promise<void>;

  /** Leaves a message for the process that holds the run. A `lasting` one waits for whichever holds it next. */
  postRequest(id: string, request: unknown, lasting: boolean): Promise<void>;
  /** Tells of each request for the run until it is answered, perhaps more than once. Gives a function that stops that. */
  watchRequests<Request>(id: string, take: (request: Request, number: number) => void): () => void;

  /** Joins the line for something that only a few may have at once. */
  takeTicket(resource: string, run: string): Promise<number>;
  /** The runs whose tickets are ahead of this one. Those of dead processes are dropped, and listed once. */
  ticketsAhead(ticket: number): Promise<{ living: string[]; dead: string[] }>;
  /** The living processes that have tickets for it, in their order. */
  ticketHolders(resource: string): Promise<string[]>;
  returnTicket(ticket: number): Promise<void>;

  readSaved<Value>(workflow: string): Promise<Record<string, Value>>;
  writeSaved(workflow: string, values: Record<string, unknown>): Promise<void>;
  /** Durably saves a value, unless the saved one is no longer `expected`. */
  swapSaved(workflow: string, name: string, expected: unknown, value: unknown): Promise<boolean>;
  /** With no names, all of the workflow's. */
  resetSaved(workflow: string, names: string[]): Promise<void>;

  /** The server's own state, such as how far each schedule has come. */
  readNote<Note>(name: string): Promise<Note | undefined>;
  /** By their whole names. */
  readNotes<Note>(prefix: string): Promise<Record<string, Note>>;
  writeNote(name: string, note: unknown): Promise<void>;
  /** Writes a note, unless it is no longer `expected`, which is undefined for one that must not exist. */
  swapNote(name: string, expected: unknown, note: unknown): Promise<boolean>;
  deleteNote(name: string): Promise<void>;

  close(): Promise<void>;
}
