import { counted, grouped } from '../common/count.ts';
import { formatDuration } from '../common/duration.ts';
import { BadCall } from '../common/failure.ts';
import type { FlowDocument } from '../flow/engine/host.ts';
import { type FlowCall, runCalledFlow } from '../runtime/flows.ts';
import type { Workspace } from '../runtime/workspace.ts';
import { coloured, exitOnceWritten, paceByReader, printJson, type Stream, table, write } from './output.ts';
import type { RunOptions } from './running.ts';
import { withInterruptions } from './signals.ts';

const NOT_FOR_FLOWS = { paramFile: '--param-file', task: '--task', from: '--from', for: '--for', dryRun: '--dry-run' };

function summary(stream: Stream, run: FlowDocument, took: number): string[] {
  const { flow, status, processors, queued, deadLetters, error } = run;
  const rows = Object.entries(processors).map(([name, counts]) => {
    const out = Object.entries(counts.out).map(([relationship, count]) => `${relationship} ${grouped(count)}`);
    return [`  ${name}`, counts.in > 0 ? `in ${grouped(counts.in)}` : '', out.join(', ')];
  });
  return [
    ...table(rows),
    `${flow} ${coloured(stream, status, status)} in ${formatDuration(took)}${error === undefined ? '' : `: ${error}`}`,
    ...(queued > 0 ? [`${counted(queued, 'item')} still queued. See why: millrace flow queues ${flow}`] : []),
    ...(deadLetters > 0 ? [`${counted(deadLetters, 'dead letter')}. See why: millrace flow dead ${flow}`] : []),
  ];
}

export async function runFlowCommand(workspace: Workspace, call: FlowCall, options: RunOptions): Promise<void> {
  const unfit = Object.entries(NOT_FOR_FLOWS).find(([key]) => Reflect.get(options, key) !== undefined)?.[1];
  if (unfit) throw new BadCall(`${unfit} does not apply to a flow.`, 'Leave it out.');
  const { json, watch: isWatching = false } = options;
  const stream = json ? process.stderr : process.stdout;
  const started = Date.now();
  paceByReader();
  // A script's console.log must not spoil the document.
  if (json) console.log = console.info = console.debug = console.error;
  const run = await withInterruptions((interruptions) =>
    runCalledFlow(workspace, call, (plan) => ({
      ...interruptions,
      isWatching,
      started: () =>
        write(stream, `${plan.name} started${isWatching ? ', and is watching. Stop it with Ctrl-C.' : ''}\n`),
      log(processor, line) {
        // Names and messages come from outside, and must not steer the terminal.
        const safe = line.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
        write(stream, `${isWatching ? `${new Date().toISOString()} ` : ''}[${processor || plan.name}] ${safe}\n`);
      },
    })),
  );
  write(stream, `${summary(stream, run, Date.now() - started).join('\n')}\n`);
  if (json) printJson(run);
  if (run.status !== 'SUCCEEDED') process.exitCode = 1;
  exitOnceWritten();
}
