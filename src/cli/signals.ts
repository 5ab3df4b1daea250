import { steadyNow } from '../connectors/local/clocks.ts';
import type { Stopping } from '../runtime/observer.ts';
import { write } from './output.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm and shells pass on a Ctrl-C that the terminal has sent already. */
const ECHO_WINDOW = 100;

/** The first signal stops the work, and the second aborts it. */
export async function withInterruptions<Result>(work: (interruptions: Stopping) => Promise<Result>): Promise<Result> {
  const [stop, abort] = [new AbortController(), new AbortController()];
  const hasTerminal = process.stdout.isTTY || process.stderr.isTTY;
  let lastSignal = 0;
  const onSignal = (signal: NodeJS.Signals): void => {
    // Node undoes what nohup has set up, and leaves this as the sign of it.
    if (signal === 'SIGHUP' && !hasTerminal) return;
    if (steadyNow() - lastSignal < ECHO_WINDOW) return;
    lastSignal = steadyNow();
    if (abort.signal.aborted) process.exit(1);
    if (stop.signal.aborted) abort.abort();
    else if (signal === 'SIGINT' && !process.stderr.isTTY)
      write(process.stderr, 'Stopping. Interrupt again to abort.\n');
    stop.abort();
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await work({ stop: stop.signal, abort: abort.signal });
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
