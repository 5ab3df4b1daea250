// Things that change the server's state.
import { type UseMutationResult, useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { queries } from '../api.ts';
import { Dialog } from './dialog.tsx';
import { Fault } from './states.tsx';

/** Once it has worked, whatever the page shows is read again. */
export function useAction<Given = void, Result = unknown>(
  act: (given: Given) => Promise<Result>,
): UseMutationResult<Result, Error, Given> {
  return useMutation({ mutationFn: act, onSuccess: () => void queries.invalidateQueries() });
}

export type Fields = Record<string, string>;

export const fieldsOf = (form: HTMLFormElement): Fields => Object.fromEntries(new FormData(form)) as Fields;

interface Props<Result> {
  /** What the button that opens it shows. */
  button: ReactNode;
  look?: string;
  title: string;
  /** What the button that submits it says. */
  verb: string;
  act(fields: Fields): Promise<Result>;
  /** Keeps the dialog open, to show this. */
  result?(result: Result): ReactNode;
  children?: ReactNode;
}

function Asking<Result>({
  title,
  verb,
  act,
  result,
  children,
  onClose,
}: Props<Result> & { onClose(): void }): ReactNode {
  const action = useAction(act);
  return (
    <Dialog title={title} onClose={onClose}>
      {action.isSuccess && result ? (
        <div className="stack">{result(action.data)}</div>
      ) : (
        <form
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            action.mutate(fieldsOf(event.currentTarget), { onSuccess: result ? undefined : onClose });
          }}
        >
          {children}
          <Fault error={action.error} />
          <div className="row end">
            <button type="button" onClick={onClose}>
              Cancel
            </button>
            <button type="submit" className="primary" disabled={action.isPending}>
              {verb}
            </button>
          </div>
        </form>
      )}
    </Dialog>
  );
}

/** A button that asks, in a dialog, before it acts. Its children are the form's words and fields. */
export function Ask<Result>(props: Props<Result>): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={props.look} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {props.button}
      </button>
      {isOpen && <Asking {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
