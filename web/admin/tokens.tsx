import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { at, call, useGet } from '../api.ts';
import { Ask } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { Moment } from '../ui/time.tsx';
import { RoleField, ShownOnce } from './parts.tsx';

export function Tokens(): ReactNode {
  const adding = (
    <Ask
      button={
        <>
          <Plus /> Add a token
        </>
      }
      look="primary"
      title="Add a token"
      verb="Add"
      act={({ name = '', role, life }) =>
        call<'createToken'>('POST', at`tokens/${name}`, { role, expiresIn: life || undefined })
      }
      result={({ token }) => <ShownOnce label="Token" value={token} hint="Copy it now. It is not shown again." />}
    >
      <Field label="Name">
        <input name="name" required autoComplete="off" />
      </Field>
      <RoleField />
      <Field label="Expires">
        <select name="life" defaultValue="90d">
          {[7, 30, 90, 365].map((days) => (
            <option key={days} value={`${days}d`}>
              In {days} days
            </option>
          ))}
          <option value="">Never</option>
        </select>
      </Field>
    </Ask>
  );
  return (
    <Page title="Tokens" about="For programs that call the API." actions={adding}>
      <Loaded query={useGet<'listTokens'>('tokens')}>
        {({ tokens }) => (
          <Table
            label="Tokens"
            rows={tokens}
            keyOf={({ name }) => name}
            empty={
              <Empty title="There are no tokens yet">
                A program sends one as <code>Authorization: Bearer …</code>
              </Empty>
            }
            columns={[
              { title: 'Name', cell: ({ name }) => <span className="name">{name}</span> },
              { title: 'Role', cell: ({ role }) => role },
              { title: 'Made', cell: ({ createdAt }) => <Moment at={createdAt} /> },
              { title: 'Expires', cell: ({ expiresAt }) => (expiresAt ? <Moment at={expiresAt} /> : 'Never') },
              {
                title: '',
                look: 'actions',
                cell: ({ name }) => (
                  <Ask
                    button="Revoke"
                    look="danger"
                    title={`Revoke ${name}?`}
                    verb="Revoke"
                    act={() => call('DELETE', at`tokens/${name}`)}
                  >
                    <p>Programs that use it are refused at once.</p>
                  </Ask>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
