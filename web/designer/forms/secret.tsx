// A password goes to the server's vault. The file gets only its name.
import { useMutation } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { at, call, queries, useGet } from '../../api.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/field.tsx';
import { Fault } from '../../ui/states.tsx';
import { freeName, type Path } from '../yaml/data.ts';
import type { Slot } from './context.ts';
import { RemoveButton } from './parts.tsx';

const REFERENCE = /\{(secret|env|pipeline):.+\}|[#$]\{.+\}/;

export function secretNameFor(path: Path): string {
  const steps = path.filter((step) => !/^(connections|environments|tasks|processors|auth)$/.test(String(step)));
  return steps.join('_').replace(/\W+/g, '_').toUpperCase();
}

type Props = Pick<Slot, 'id' | 'label'> & {
  value: string;
  name: string;
  onChange(reference: string | undefined): void;
};

function SecretDialog({ label, value, name, onChange, onClose }: Props & { onClose(): void }): ReactNode {
  const current = /^\{secret:(\w+)\}$/.exec(value)?.[1];
  const stored = useGet<'listSecrets'>('secrets').data?.names ?? [];
  const [chosen, choose] = useState(current);
  const secret = chosen ?? freeName(name, stored);
  const { mutate, error, isPending } = useMutation({
    mutationFn: async (given: string) => given && call('PUT', at`secrets/${secret}`, { value: given }),
    onSuccess() {
      void queries.invalidateQueries({ queryKey: ['secrets'] });
      onChange(`{secret:${secret}}`);
      onClose();
    },
  });
  return (
    <Dialog title={label} onClose={onClose}>
      <form className="stack" action={(form) => mutate(String(form.get('value')))}>
        <Field
          label="Value"
          hint="Stored encrypted on the server, and never shown again. Leave it empty to use a secret that is set already."
        >
          <input
            name="value"
            type="password"
            autoComplete="new-password"
            defaultValue={REFERENCE.test(value) ? '' : value}
          />
        </Field>
        <Field
          label="Name of the secret"
          hint={
            stored.includes(secret)
              ? 'It exists. A new value replaces it at once, wherever it is used.'
              : 'The file holds only this name.'
          }
        >
          <input value={secret} required pattern="\w+" onChange={({ target }) => choose(target.value)} />
        </Field>
        <Fault error={error} />
        <button type="submit" className="primary" disabled={isPending}>
          Store the secret
        </button>
      </form>
    </Dialog>
  );
}

export function Secret(props: Props): ReactNode {
  const { id, label, value, onChange } = props;
  const [isOpen, setOpen] = useState(false);
  const isExposed = value !== '' && !REFERENCE.test(value);
  return (
    <div className="control-row">
      <button
        type="button"
        id={id}
        className={`secret ${isExposed ? 'danger' : ''}`}
        aria-label={label}
        onClick={() => setOpen(true)}
      >
        <KeyRound /> {isExposed ? 'Written in the file. Move it to a secret…' : value || 'Set…'}
      </button>
      {value && <RemoveButton what={label} onClick={() => onChange(undefined)} />}
      {isOpen && <SecretDialog {...props} onClose={() => setOpen(false)} />}
    </div>
  );
}
