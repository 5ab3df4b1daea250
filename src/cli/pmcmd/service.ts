import type { RunDocument } from '../../workflow/document.ts';

export interface Start {
  task?: string;
  from?: string;
  /** From the project's root. */
  paramFile?: string;
  /** From the current folder, on this machine. */
  localParamFile?: string;
  folder?: string;
  service?: string;
  instance?: string;
}

export interface Listed {
  id: string;
  workflow: string;
  live: boolean;
}

/** What stands in for the Integration Service: a project on this machine, or a server. */
export interface Service {
  /** Throws if there is no such workflow. */
  folderOf(workflow: string): Promise<string | undefined>;
  /** Newest first. */
  runs(filter: { limit: number; workflow?: string; id?: string; status?: 'STARTED' | 'NOTSTARTED' }): Promise<Listed[]>;
  read(id: string): Promise<RunDocument>;
  /** These two resolve once the run is under way or queued. It then goes on without this process. */
  start(workflow: string, start: Start): Promise<string>;
  resume(id: string): Promise<void>;
  halt(id: string, verb: 'stop' | 'abort', task?: string): Promise<RunDocument>;
  setScheduled(workflow: string, isScheduled: boolean): Promise<void>;
  schedules(): Promise<{ name: string; nextAt: string | null }[]>;
  close(): Promise<void>;
}
