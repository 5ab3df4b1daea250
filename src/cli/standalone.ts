import type { Progress } from '../connectors/connector.ts';
import { runStandalone } from '../runtime/standalone.ts';
import type { WorkspaceOptions } from '../runtime/workspace.ts';
import type { ConnectionContext } from '../tasks/task.ts';
import { isLiveTerminal, write } from './output.ts';
import { withInterruptions } from './signals.ts';
import { Footer } from './views/footer.ts';
import { describeProgress } from './views/progress.ts';
import { withWorkspace } from './workspace.ts';

/** Runs a command's work on the project's connections, with Ctrl-C and masked secrets. Work with a `title` shows its progress. */
export async function withStandaloneWork<Result>(
  { title, ...options }: WorkspaceOptions & { title?: string },
  work: (context: ConnectionContext) => Promise<Result>,
): Promise<Result> {
  const started = Date.now();
  let latest: Progress | undefined;
  const render = (): string[] => (latest ? [`${title}  ${describeProgress(latest, Date.now() - started)}`] : []);
  const footer = title && isLiveTerminal(process.stderr) ? new Footer(process.stderr, render) : undefined;
  const reporter = {
    log(line: string): void {
      if (footer) footer.print(`${line}\n`);
      else write(process.stderr, `${line}\n`);
    },
    progress(progress: Progress): void {
      latest = progress;
    },
  };
  try {
    return await withWorkspace(options, undefined, (workspace) =>
      withInterruptions((interruptions) => runStandalone(workspace, interruptions, reporter, work)),
    );
  } finally {
    footer?.close([]);
  }
}
