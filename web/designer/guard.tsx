// Asks before unsaved changes are left behind.
import { type ReactNode, useEffect, useState } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import type { Draft } from './draft.ts';

export function Guard({ draft, save }: { draft: Draft; save(): Promise<unknown> }): ReactNode {
  const [wanted, want] = useState<string>();
  useEffect(() => {
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    addEventListener('beforeunload', (event) => draft.isChanged && event.preventDefault(), options);
    addEventListener(
      'click',
      (event) => {
        const link = (event.target as Element).closest<HTMLAnchorElement>('a[href^="#"]:not([target])');
        if (!link || !draft.isChanged || event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        event.stopPropagation();
        want(link.href);
      },
      options,
    );
    // The Back button cannot be stopped, only undone before the router hears of it.
    addEventListener(
      'hashchange',
      (event) => {
        if (!draft.isChanged) return;
        event.stopImmediatePropagation();
        history.pushState(null, '', event.oldURL);
        want(event.newURL);
      },
      options,
    );
    return () => listening.abort();
  }, [draft]);

  if (!wanted) return null;
  const stay = (): void => want(undefined);
  const leave = (): void => {
    stay();
    location.assign(wanted);
  };
  const discard = (): void => {
    draft.load(draft.stored);
    leave();
  };
  return (
    <Dialog title="Save your changes?" onClose={stay}>
      <div className="stack">
        <p>
          <code>{draft.file}</code> has changes that are not saved.
        </p>
        <div className="row end">
          <button type="button" onClick={stay}>
            Stay
          </button>
          <button type="button" className="danger" onClick={discard}>
            Discard
          </button>
          <button type="button" className="primary" onClick={() => save().then(leave, stay)}>
            Save and leave
          </button>
        </div>
      </div>
    </Dialog>
  );
}
