import { useEffect } from 'react';
import type { Draft } from './draft.ts';

export function useShortcuts(draft: Draft, save: () => void): void {
  useEffect(() => {
    function act(event: KeyboardEvent): void {
      const key = event.key?.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || event.altKey || !/^[szy]$/.test(key) || document.querySelector('dialog'))
        return;
      // These fields hold nothing of the file, and keep the browser's own undo.
      if (key !== 's' && (event.target as Element).matches('[type=search], [name]')) return;
      event.preventDefault();
      if (key === 's') {
        // A name that is being typed counts once its field is left.
        const typing = document.activeElement as HTMLElement | null;
        typing?.blur();
        typing?.focus();
        save();
      } else if (key === 'y' || event.shiftKey) draft.redo();
      else draft.undo();
    }
    addEventListener('keydown', act);
    return () => removeEventListener('keydown', act);
  }, [draft, save]);
}
