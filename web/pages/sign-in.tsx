import { useMutation } from '@tanstack/react-query';
import { Waves } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { useLocation, useSearchParams } from 'wouter';
import { apiUrl, call, queries } from '../api.ts';
import { Field } from '../ui/field.tsx';
import { Fault } from '../ui/states.tsx';

export function SignIn({ hasProvider }: { hasProvider: boolean }): ReactNode {
  const [here, navigate] = useLocation();
  const code = useSearchParams()[0].get('code');
  const { mutate, error, isPending } = useMutation({
    mutationFn: (body: object) => call('POST', 'session', body),
    async onSuccess() {
      await queries.invalidateQueries();
      if (here === '/sign-in') navigate('/', { replace: true });
    },
  });
  useEffect(() => {
    if (code) mutate({ code });
  }, [code, mutate]);
  return (
    <form className="sign-in card stack" action={(form) => mutate(Object.fromEntries(form))}>
      <h1 className="brand">
        <Waves /> Millrace
      </h1>
      <Fault error={error} />
      <Field label="Name">
        <input name="name" autoComplete="username" required />
      </Field>
      <Field label="Password">
        <input name="password" type="password" autoComplete="current-password" required />
      </Field>
      <button type="submit" className="primary" disabled={isPending}>
        Sign in
      </button>
      {hasProvider && (
        <a className="button" href={apiUrl('oidc/begin')}>
          Sign in with your organisation
        </a>
      )}
      <p className="hint">
        No password yet? Open the link that <code>millrace serve</code> or <code>millrace users link</code> printed.
      </p>
    </form>
  );
}
