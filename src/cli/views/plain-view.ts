import { formatProblem } from '../../definition/problems.ts';
import { hasEnded, isHookPath, type Status, type TaskState } from '../../workflow/state.ts';
import { paceByReader, type Stream, write } from '../output.ts';
import { aftermath, elapsedOf, isShown, type RunView, rowsOf, taggedLines, verdict } from './run-view.ts';

/** A line for each start, end and log entry: for files, pipes and CI. */
export function plainView(stream: Stream, where: string): RunView {
  paceByReader();
  const told = new Map<string, Status>();
  let root: TaskState | undefined;
  return {
    opened({ id, workflow, resumed, states, warnings }) {
      for (const { path, status } of states.filter(hasEnded)) told.set(path, status);
      root = states.find(({ path }) => path === '');
      for (const warning of warnings) write(process.stderr, `${formatProblem(warning)}\n`);
      write(stream, `${workflow} ${resumed ? 'resumed' : 'started'} (run ${id})\n`);
    },
    committed(states, logs) {
      let [starts, ends] = ['', ''];
      for (const state of states) {
        const { path: task, status } = state;
        if (task === '' || isHookPath(task) || (told.get(task) ?? 'NOTSTARTED') === status) continue;
        told.set(task, status);
        if (status === 'STARTED') starts += taggedLines({ task, text: status });
        else if (hasEnded(state)) {
          const took = state.startedAt === undefined ? '' : ` in ${elapsedOf(state)}`;
          ends += taggedLines({ task, text: [`${status}${took}`, rowsOf(state)].filter(Boolean).join(', ') });
        }
      }
      const text =
        logs
          .filter((entry) => isShown(entry, root))
          .map(taggedLines)
          .join('') +
        ends +
        starts;
      if (text !== '') write(stream, text);
    },
    close(run) {
      if (!run) return;
      write(stream, `${verdict(run)}\n`);
      for (const line of aftermath(run, where)) write(process.stderr, `${line}\n`);
    },
  };
}
