// The whole address of a page, its query too, stands after the "#": the server serves one document.
import { useSyncExternalStore } from 'react';

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

const useHash = (): string => useSyncExternalStore(subscribe, () => location.hash.slice(1));

function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  if (replace) location.replace(`#${to}`);
  else location.hash = to;
}

export const useHashPath = (): [string, typeof navigate] => [useHash().split('?')[0] || '/', navigate];
export const useHashSearch = (): string => useHash().split('?')[1] ?? '';
