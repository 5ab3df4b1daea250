// A flow in a process of its own, under a server.
import { once } from 'node:events';
import { messageOf } from '../../common/failure.ts';
import type { SourceFile } from '../../definition/problems.ts';
import { recordedSources } from '../../definition/sources.ts';
import type { FlowDocument } from '../../flow/engine/host.ts';
import { loadFlow, startFlow } from '../flows.ts';
import type { Workspace } from '../workspace.ts';

const REPORT_EVERY = 1000;
const MOST_LINES_A_REPORT = 50;

export interface FlowOrder {
  files: SourceFile[];
  /** The processors that an operator has stopped. */
  stopped: string[];
  /** On a cluster, of the workers that may run it. */
  label?: string;
}

export interface FlowLogLine {
  at: string;
  processor: string;
  text: string;
}

export interface FlowReport {
  processors?: FlowDocument['processors'];
  lines: FlowLogLine[];
  error?: string;
}

/** It stops when told to, and when the server has gone: the next one starts it again. */
export async function hostFlowForServer(workspace: Workspace): Promise<void> {
  const [stop, abort] = [new AbortController(), new AbortController()];
  process.on('disconnect', () => stop.abort()).on('SIGTERM', () => stop.abort());
  const [{ files, stopped }] = (await once(process, 'message', { signal: stop.signal })) as [FlowOrder];
  let lines: FlowLogLine[] = [];
  let counts: (() => FlowDocument) | undefined;
  let sent = '';
  const report = (error?: string): Promise<unknown> | undefined => {
    const news: FlowReport = { processors: counts?.().processors, lines, error };
    const text = JSON.stringify(news);
    lines = [];
    if (text === sent) return undefined;
    sent = text;
    return new Promise((done) => process.send?.(news, done));
  };
  const timer = setInterval(report, REPORT_EVERY);
  let error: string | undefined;
  try {
    const plan = loadFlow(workspace, { target: { file: files[0]?.path ?? '' }, params: [] }, recordedSources(files));
    for (const processor of plan.processors) processor.disabled ||= stopped.includes(processor.name);
    ({ error } = await startFlow(workspace, plan, {
      isWatching: true,
      stop: stop.signal,
      abort: abort.signal,
      started(now) {
        counts = now;
        void report();
      },
      log(processor, text) {
        if (lines.push({ at: new Date().toISOString(), processor, text }) > MOST_LINES_A_REPORT) lines.shift();
      },
    }));
  } catch (fault) {
    error = workspace.secrets.mask(messageOf(fault));
  }
  clearInterval(timer);
  counts = undefined;
  await report(error);
}
