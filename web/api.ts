// Calls to the server. Answers take their types from the routes' own declarations.
import { QueryClient, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useSyncExternalStore } from 'react';
import type { Answer, RouteId } from '../src/server/routes/list.ts';

export type { Answer };

const RECONNECT = 2000;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** A path under the API, with each value encoded: at`runs/${id}/log?task=${task}`. */
export function at(texts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: texts }, ...values.map(encodeURIComponent));
}

export const apiUrl = (path: string): string => `api/v1/${path}`;

export async function call<Id extends RouteId>(
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Answer<Id>> {
  const reply = await fetch(apiUrl(path), { method, body: JSON.stringify(body), signal }).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(0, 'The server cannot be reached.');
  });
  const answer = reply.headers.get('content-type')?.includes('json') ? await reply.json() : await reply.text();
  if (reply.status === 401 && !path.startsWith('session')) void queries.invalidateQueries({ queryKey: ['session'] });
  if (!reply.ok) throw new ApiError(reply.status, answer.error ?? reply.statusText);
  return answer;
}

/** It is read again when runs or files change, if its path starts with one of those in the shell's list. */
export function useGet<Id extends RouteId>(
  path: string,
  options: { enabled?: boolean; refetchInterval?: number; refetchOnWindowFocus?: boolean } = {},
): UseQueryResult<Answer<Id>> {
  return useQuery({
    queryKey: path.split(/(?=[/?])/),
    queryFn: ({ signal }) => call<Id>('GET', path, undefined, signal),
    ...options,
  });
}

function onVisibility(changed: () => void): () => void {
  document.addEventListener('visibilitychange', changed);
  return () => document.removeEventListener('visibilitychange', changed);
}

/** Listens to a stream of server-sent events. `open` is called at each connection. */
export function useEvents(path: string, listeners: Record<string, (data: never) => void>): void {
  const latest = useRef(listeners);
  latest.current = listeners;
  // A browser gives all its tabs six connections to a server, so hidden tabs give theirs up.
  const isHidden = useSyncExternalStore(onVisibility, () => document.hidden);
  useEffect(() => {
    if (isHidden) return;
    let source: EventSource;
    let retry: ReturnType<typeof setTimeout> | undefined;
    function connect(): void {
      source = new EventSource(apiUrl(path));
      for (const name of Object.keys(latest.current)) {
        source.addEventListener(name, ({ data }) => latest.current[name]?.((data && JSON.parse(data)) as never));
      }
      // By itself it gives up on an answer such as a proxy's 502.
      source.addEventListener('error', () => {
        source.close();
        retry = setTimeout(connect, RECONNECT);
      });
    }
    connect();
    return () => {
      clearTimeout(retry);
      source.close();
    };
  }, [path, isHidden]);
}

/** A path with those of the values that are present as its query. */
export function withQuery(path: string, values: Record<string, string | number | undefined>): string {
  const present = Object.entries(values).filter(([, value]) => value !== undefined && value !== '');
  return `${path}?${new URLSearchParams(present as string[][])}`;
}
