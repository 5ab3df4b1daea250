import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { at } from '../api.ts';
import { useFirst } from '../ui/table.tsx';

/** The tasks that use a definition. Those of `workflows` are links. */
export function Uses({ usedBy, workflows }: { usedBy: string[]; workflows: Set<string> }): ReactNode {
  const [shown, more] = useFirst(usedBy);
  if (usedBy.length === 0) return <span className="hint">Not used</span>;
  return (
    <div className="facts">
      {shown.map((use) => {
        const [, owner = '', task = ''] = /^([^.:]*)\.?([^:]*)/.exec(use) ?? [];
        return workflows.has(owner) ? (
          <Link key={use} href={at`/workflows/${owner}?task=${task}`}>
            {use}
          </Link>
        ) : (
          <span key={use}>{use}</span>
        );
      })}
      {more}
    </div>
  );
}
