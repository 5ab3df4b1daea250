// Asks a server, on a second connection, what a silent session is doing.
import type { Finding } from '../stalls.ts';
import { ServerError } from './errors.ts';

/** @param isRefusal Whether the error of a failed login came from the server. */
export async function askAside<Connection extends { close(): Promise<void> }>(
  connect: () => Promise<Connection>,
  inspect: (other: Connection) => Promise<Finding>,
  isRefusal: (error: unknown) => boolean,
): Promise<Finding> {
  let other: Connection | undefined;
  try {
    other = await connect();
    return await inspect(other);
  } catch (error) {
    // A server that refuses, as when it has too many connections or the user may not look, is there.
    const cause = (error as Error).cause ?? error;
    return (cause instanceof ServerError ? cause.kind !== 'lost' : isRefusal(cause)) ? 'working' : 'unreachable';
  } finally {
    await other?.close();
  }
}
