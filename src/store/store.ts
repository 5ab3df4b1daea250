// What Millrace keeps between runs. States and values are JSON that the store does not look into.

export interface NewRun {
  id: string;
  workflow: string;
  createdAt: number;
  definition: StoredDefinition;
  facts: unknown;
}

/** The files that a run was compiled from. Their format is the users' contract, so it needs no migration. */
export interface StoredDefinition {
  hash: string;
  /** The one that holds the workflow comes first. */
  files: { path: string; text: string }[];
}

export interface RunSummary {
  id: string;
  workflow: string;
  /** Whether a living process is running it. */
  live: boolean;
  /** Whether the process that was running it has died. */
  interrupted: boolean;
}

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
  status: string;
  states: { path: string }[];
  logs: LogEntry[];
  processes: StartedProcess[];
  /** The requests that these states have taken in. */
  answered: number[];
  /** Ends the run's hold, and saves these persistent values. */
  finish?: { saved: Record<string, unknown> };
}

export interface Store {
  /** The new run is held by this process. */
  createRun(run: NewRun): Promise<void>;
  /** Takes hold of a run, unless a living process has it. */
  claimRun(id: string): Promise<boolean>;
  /** Lets go of a run that was claimed and not changed. */
  releaseRun(id: string): Promise<void>;
  deleteUnstartedRun(id: string): Promise<void>;
  replaceDefinition(id: string, definition: StoredDefinition): Promise<void>;
  commit(commit: Commit): Promise<void>;

  /** Newest first. */
  listRuns(filter: { limit: number; workflow?: string; idPart?: string }): Promise<RunSummary[]>;
  readStates<State>(id: string): Promise<State[]>;
  readStart<Facts>(id: string): Promise<{ definition: StoredDefinition; facts: Facts }>;
  readProcesses(id: string): Promise<StartedProcess[]>;
  /** Up to a page of entries after the one numbered `after`. With `task`, only its own, its hooks' and its tasks'. */
  readLogs(id: string, filter: { task?: string; after: number }): Promise<(LogEntry & { number: number })[]>;

  /** Leaves a message for the process that holds the run. A `lasting` one waits for whichever holds it next. */
  postRequest(id: string, request: unknown, lasting: boolean): Promise<void>;
  readRequests<Request>(id: string): Promise<{ number: number; request: Request }[]>;

  /** Joins the line for something that only a few may have at once. */
  takeTicket(resource: string, run: string): Promise<number>;
  /** The runs whose tickets are ahead of this one. Those of dead processes are dropped, and listed once. */
  ticketsAhead(ticket: number): Promise<{ living: string[]; dead: string[] }>;
  returnTicket(ticket: number): Promise<void>;

  readSaved<Value>(workflow: string): Promise<Record<string, Value>>;
  /** With no names, all of the workflow's. */
  resetSaved(workflow: string, names: string[]): Promise<void>;

  close(): Promise<void>;
}
