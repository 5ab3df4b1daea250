import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { call } from '../api.ts';
import { useUser } from '../session.ts';
import { type Fields, fieldsOf, useAction } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Page } from '../ui/page.tsx';
import { Fault } from '../ui/states.tsx';

async function setPassword({ current, password, again }: Fields): Promise<void> {
  if (password !== again) throw new Error('The two passwords differ.');
  await call('PUT', 'session/password', { current, password });
}

export function Account(): ReactNode {
  const { name, role, signsInWith } = useUser() ?? {};
  const { mutate, error, isPending, isSuccess } = useAction(setPassword);
  const hasPassword = signsInWith === 'password';
  return (
    <Page title="Account" about={`You are ${name}, with the role ${role}.`}>
      {signsInWith === 'oidc' ? (
        <p>You sign in through your organisation, which keeps your password.</p>
      ) : (
        <form
          className="card stack narrow"
          onSubmit={(event) => {
            event.preventDefault();
            const form = event.currentTarget;
            mutate(fieldsOf(form), { onSuccess: () => form.reset() });
          }}
        >
          <h2>{hasPassword ? 'Change your password' : 'Set a password'}</h2>
          <input hidden readOnly autoComplete="username" value={name} />
          {hasPassword && (
            <Field label="Current password">
              <input name="current" type="password" autoComplete="current-password" required />
            </Field>
          )}
          <Field label="New password" hint="Your other sessions are signed out.">
            <input name="password" type="password" autoComplete="new-password" required />
          </Field>
          <Field label="Once more">
            <input name="again" type="password" autoComplete="new-password" required />
          </Field>
          <Fault error={error} />
          {isSuccess && (
            <p className="notice good" role="status">
              <CircleCheck /> Your password is set.
            </p>
          )}
          <button type="submit" className="primary" disabled={isPending}>
            Save the password
          </button>
        </form>
      )}
    </Page>
  );
}
