import { grouped } from '../../common/count.ts';
import type { Progress } from '../../connectors/connector.ts';
import { formatProblem } from '../../definition/problems.ts';
import { endedBadly, hasEnded, isHookPath, type Status, type TaskState } from '../../workflow/state.ts';
import { coloured, type Stream, table } from '../output.ts';
import { Footer } from './footer.ts';
import { describeProgress } from './progress.ts';
import { aftermath, elapsedOf, isShown, type RunView, rowsOf, taggedLines, verdict } from './run-view.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MARKS: Record<Status, string> = {
  NOTSTARTED: '·',
  STARTED: '',
  SUCCEEDED: '✓',
  DISABLED: '-',
  FAILED: '✗',
  ABORTED: '✗',
  STOPPED: '■',
  SUSPENDED: '‖',
};
const MOST_FINAL_LINES = 60;

/** Every task's status, rows, rate and progress, redrawn in place under the log. */
export function liveView(stream: Stream, where: string): RunView {
  const states = new Map<string, TaskState>();
  const progress = new Map<string, Progress>();
  let title = '';

  function detailOf(state: TaskState): string {
    if (state.status !== 'STARTED') return rowsOf(state);
    if (state.halt) return 'stopping';
    if (state.phase === 'backoff') return `waiting for try ${(state.failures ?? 0) + 1}`;
    const latest = progress.get(state.path);
    return latest ? describeProgress(latest, Date.now() - (state.attempts.at(-1)?.startedAt ?? 0)) : '';
  }

  /** When not all fit, running tasks come first, then failed ones. */
  function taskLines(room: number): string[] {
    const all = [...states.values()].filter(
      (state) => state.path !== '' && (!isHookPath(state.path) || state.status === 'STARTED' || endedBadly(state)),
    );
    const rank = (state: TaskState): number =>
      state.status === 'STARTED' ? 0 : endedBadly(state) ? 1 : hasEnded(state) ? 3 : 2;
    const kept = new Set(all.length > room ? all.toSorted((a, b) => rank(a) - rank(b)).slice(0, room - 1) : all);
    const shown = all.filter((state) => kept.has(state));
    const spinner = SPINNER.charAt(Math.floor(Date.now() / 100) % SPINNER.length);
    const lines = table(
      shown.map((state) => [state.path, state.kind, state.status, elapsedOf(state), detailOf(state)]),
    ).map((line, index) => {
      const status = shown[index]?.status ?? 'NOTSTARTED';
      return ` ${coloured(stream, status, MARKS[status] || spinner)} ${line}`;
    });
    const ended = `${grouped(all.filter(hasEnded).length)} of ${grouped(all.length)} have ended`;
    return shown.length < all.length
      ? [...lines, `   and ${grouped(all.length - shown.length)} more; ${ended}`]
      : lines;
  }

  const footer = new Footer(stream, () => {
    const root = states.get('');
    const doing = root?.halt?.by === 'operator' ? 'stopping; Ctrl-C again aborts' : root ? elapsedOf(root) : '';
    return root ? ['', `${title}  ${doing}`, ...taskLines(Math.max(3, (stream.rows || 24) - 4))] : [];
  });

  return {
    opened(run) {
      title = `${run.workflow} (run ${run.id})`;
      for (const state of run.states) states.set(state.path, state);
      for (const warning of run.warnings) footer.print(`${formatProblem(warning)}\n`);
    },
    committed(changed, logs) {
      for (const state of changed) states.set(state.path, state);
      for (const entry of logs) if (isShown(entry, states.get(''))) footer.print(taggedLines(entry));
    },
    progress: (path, latest) => progress.set(path, latest),
    close(run) {
      footer.close(
        run
          ? [
              '',
              ...taskLines(MOST_FINAL_LINES),
              '',
              coloured(stream, run.status, verdict(run)),
              ...aftermath(run, where),
            ]
          : [],
      );
    },
  };
}
