// Asks before unsaved changes are left behind, and tells when they cannot be saved.
import { TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { guardLocation } from '../location.ts';
import { Dialog } from '../ui/dialog.tsx';
import type { Draft, Stored } from './draft.ts';

export function Guard({ draft, save }: { draft: Draft; save(): Promise<unknown> }): ReactNode {
  const [wanted, want] = useState<string>();
  useEffect(() => {
    const warn = (event: Event): unknown => draft.isChanged && event.preventDefault();
    addEventListener('beforeunload', warn);
    guardLocation((to) => {
      if (draft.isChanged) want(to);
      return draft.isChanged;
    });
    return () => {
      removeEventListener('beforeunload', warn);
      guardLocation(undefined);
    };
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

export function Outdated({ draft, onDisk }: { draft: Draft; onDisk: Stored }): ReactNode {
  const copy = `data:text/yaml;charset=utf-8,${encodeURIComponent(draft.text.toWellFormed())}`;
  return (
    <div className="notice warn outdated" role="alert">
      <TriangleAlert />
      <span>
        This file has been {onDisk.version ? 'changed' : 'deleted'} since you opened it, so yours cannot be saved over
        it.
      </span>
      <a className="button" href={copy} download={draft.file.split('/').at(-1)}>
        Download mine
      </a>
      <button type="button" onClick={() => draft.load(onDisk)}>
        Load the other version
      </button>
    </div>
  );
}
