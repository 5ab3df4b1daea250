import { ChevronLeft, ChevronRight, ChevronsLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { useChoices } from '../location.ts';

/** The cursor of the page that the address names. `pages` there lists those that led to it. */
export function useCursor(): string | undefined {
  return useChoices()[0].pages?.split('-').at(-1);
}

export function Pager({ next }: { next: number | null }): ReactNode {
  const [{ pages }, choose] = useChoices();
  const trail = pages?.split('-') ?? [];
  const go = (cursors: unknown[]) => () => choose({ pages: cursors.join('-') || undefined }, { replace: false });
  if (!pages && next === null) return null;
  return (
    <nav className="row end" aria-label="Pages">
      <button type="button" disabled={!pages} onClick={go([])}>
        <ChevronsLeft /> Newest
      </button>
      <button type="button" disabled={!pages} onClick={go(trail.slice(0, -1))}>
        <ChevronLeft /> Newer
      </button>
      <button type="button" disabled={next === null} onClick={go([...trail, next])}>
        Older <ChevronRight />
      </button>
    </nav>
  );
}
