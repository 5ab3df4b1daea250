import type { ConnectionSettings } from '../../connectors/connector.ts';
import type { ProcessorContext } from '../processor.ts';
import type { Vault } from '../store/codec.ts';

/** What a flow needs of whoever runs it. */
export interface FlowHost {
  id: string;
  root: string;
  /** Where its queues are kept. */
  folder: string;
  isWatching: boolean;
  /** The first lets running steps end, and the second cuts them off. */
  stop: AbortSignal;
  abort: AbortSignal;
  vault: Vault | undefined;
  mask(text: string): string;
  /** The processor's name is empty for the flow's own lines. */
  log(processor: string, line: string): void;
  connection(name: string): ConnectionSettings;
  newRunId(): string;
  runWorkflow(
    call: Parameters<ProcessorContext['runWorkflow']>[0],
    context: ProcessorContext,
  ): Promise<Map<string, string>>;
  /** Where time is simulated: waits until then, in place of a sleep during which no step runs. */
  skipTo?(time: number): Promise<void>;
  /** Called once all processors have started. `now` gives the counts so far. */
  started?(now: () => FlowDocument): void;
}

export interface FlowDocument {
  id: string;
  flow: string;
  status: 'STARTED' | 'SUCCEEDED' | 'FAILED' | 'STOPPED' | 'ABORTED';
  processors: Record<string, { in: number; out: Record<string, number> }>;
  queued: number;
  deadLetters: number;
  error?: string;
}
