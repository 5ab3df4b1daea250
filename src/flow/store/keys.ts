// The names under which queues are stored. A name has no line break in it.
export const DEAD = ':dead';
/** What a step has put on disk before its end. */
export const STAGED = ':staged';
/** Files that are about to be moved into the flow. */
export const CLAIMED = ':claimed';

/** With no route, the processor's own queue, for replays. */
export function queueKey(to: string, from = '', relationship = ''): string {
  return `${to}\n${from}\n${relationship}`;
}

export function partsOf(key: string): { to: string; from: string; relationship: string } {
  const [to = '', from = '', relationship = ''] = key.split('\n');
  return { to, from, relationship };
}

/** The scopes of state that are no processor's own. */
export const sharedScope = (name: string): string => `:shared\n${name}`;
export const settleScope = (processor: string): string => `:settle\n${processor}`;
