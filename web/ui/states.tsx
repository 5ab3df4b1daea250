// What a page shows when it has nothing, is loading, or has failed.
import type { UseQueryResult } from '@tanstack/react-query';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

export function Fault({ error }: { error: Error | string | null | undefined }): ReactNode {
  return (
    error && (
      <p className="notice bad" role="alert">
        <TriangleAlert /> <span>{typeof error === 'string' ? error : error.message}</span>
      </p>
    )
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

/** Keeps showing the last answer while a later one fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Fault error={query.error} /> : <p className="loading">Loading…</p>;
}
