// The whole address of a page, its query too, stands after the "#": the server serves one document.
import { useSyncExternalStore } from 'react';

let holds: ((to: string) => boolean) | undefined;

/** A page with unsaved changes is asked about each new address, and says whether it holds the visitor back. */
export function guardLocation(guard: typeof holds): void {
  holds = guard;
}

// The Back button cannot be stopped, only undone before the listeners below hear of it.
addEventListener('hashchange', ({ oldURL, newURL }) => holds?.(newURL) && history.pushState(null, '', oldURL));

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

const useHash = (): string => useSyncExternalStore(subscribe, () => location.hash.slice(1));

function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  if (holds?.(`#${to}`)) return;
  if (replace) location.replace(`#${to}`);
  else location.hash = to;
}

export const useHashPath = (): [string, typeof navigate] => [useHash().split('?')[0] || '/', navigate];
export const useHashSearch = (): string => useHash().split('?')[1] ?? '';

type Choices = Partial<Record<string, string>>;

/** A page's choices, kept in its address so that it can be shared. Setting one to undefined removes it. */
export function useChoices(): [Choices, (changes: Choices, options?: { replace: boolean }) => void] {
  const [path] = useHashPath();
  const choices = Object.fromEntries(new URLSearchParams(useHashSearch()));
  function choose(changes: Choices, options = { replace: true }): void {
    const kept = Object.entries({ ...choices, ...changes }).filter(([, value]) => value !== undefined);
    navigate(kept.length > 0 ? `${path}?${new URLSearchParams(kept as string[][])}` : path, options);
  }
  return [choices, choose];
}
