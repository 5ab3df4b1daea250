// A run in a process of its own, which outlives the pmcmd that asked for it.
import { Failure, type FailureKind, kindOf, messageOf } from '../../common/failure.ts';
import type { Call } from '../../runtime/load.ts';
import type { Observer } from '../../runtime/observer.ts';
import { resumeRun, startRun } from '../../runtime/runs.ts';
import { forkProgram } from '../../runtime/serving/children.ts';
import type { Workspace } from '../../runtime/workspace.ts';
import { withInterruptions } from '../signals.ts';
import { withWorkspace } from '../workspace.ts';

/** With no call, the run is resumed. */
type Order = { id: string; call?: Call };
type Reply = { refusal?: string; kind?: FailureKind };

export function detach(workspace: Workspace, order: Order): Promise<void> {
  const child = forkProgram(workspace, ['host-detached', JSON.stringify(order)], ['ignore', 'ignore', 'ignore', 'ipc']);
  return new Promise<void>((resolve, reject) => {
    child.once('message', ({ refusal, kind }: Reply) =>
      refusal === undefined ? resolve() : reject(new Failure(refusal).of(kind)),
    );
    child.once('error', reject);
    child.once('close', (code, signal) => reject(new Error(`The run's process ended with ${signal ?? code}.`)));
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}

/** The child's side. A first commit shows that nothing, not even "overlap: refuse", has turned the run down. */
export async function hostDetached({ id, call }: Order): Promise<void> {
  let hasReplied = false;
  const reply = (message: Reply): void => {
    if (!hasReplied) process.send?.(message, () => undefined);
    hasReplied = true;
  };
  const observer: Observer = { committed: () => reply({}) };
  await withWorkspace({}, undefined, (workspace) =>
    withInterruptions((interruptions) =>
      call
        ? startRun(workspace, call, { observer, interruptions }, id)
        : resumeRun(workspace, id, {}, { observer, interruptions }),
    ),
  ).catch((error: unknown) => reply({ refusal: messageOf(error), kind: kindOf(error) }));
}
