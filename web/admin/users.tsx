import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Answer, at, call, useGet } from '../api.ts';
import { Ask, type Fields } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { RoleField, ShownOnce } from './parts.tsx';

const WAYS = { link: 'A link; no password yet', password: 'A password', oidc: 'The identity provider' };

const linkFor = (name: string) => call<'makeSignInLink'>('POST', at`users/${name}/link`);

function showLink({ link }: Answer<'makeSignInLink'>): ReactNode {
  return <ShownOnce label="Sign-in link" value={link} hint="Send it to them. It works once, within a day." />;
}

function Controls({ name, role, signsInWith }: Answer<'listUsers'>['users'][number]): ReactNode {
  return (
    <>
      {signsInWith !== 'oidc' && (
        <>
          <Ask
            button="Change role"
            title={`The role of ${name}`}
            verb="Change"
            act={(fields) => call('PUT', at`users/${name}`, fields)}
          >
            <RoleField role={role} />
          </Ask>
          <Ask
            button="Sign-in link"
            title={`A link for ${name}`}
            verb="Make a link"
            act={() => linkFor(name)}
            result={showLink}
          >
            <p>Whoever opens it is signed in as {name}.</p>
          </Ask>
        </>
      )}
      <Ask
        button="Remove"
        look="danger"
        title={`Remove ${name}?`}
        verb="Remove"
        act={() => call('DELETE', at`users/${name}`)}
      >
        <p>They are signed out at once.</p>
      </Ask>
    </>
  );
}

export function Users(): ReactNode {
  const query = useGet<'listUsers'>('users');
  async function add({ name = '', role }: Fields): Promise<Answer<'makeSignInLink'>> {
    // The route would change that user's role.
    if (query.data?.users.some((user) => user.name.toLowerCase() === name.toLowerCase()))
      throw new Error(`There is a user "${name}" already.`);
    await call('PUT', at`users/${name}`, { role });
    return linkFor(name);
  }
  const adding = (
    <Ask
      button={
        <>
          <Plus /> Add a user
        </>
      }
      look="primary"
      title="Add a user"
      verb="Add"
      act={add}
      result={showLink}
    >
      <Field label="Name">
        <input name="name" required autoComplete="off" />
      </Field>
      <RoleField />
    </Ask>
  );
  return (
    <Page title="Users" about="The people who can sign in." actions={adding}>
      <Loaded query={query}>
        {({ users }) => (
          <Table
            label="Users"
            rows={users}
            keyOf={({ name }) => name}
            columns={[
              { title: 'Name', cell: ({ name }) => <span className="name">{name}</span> },
              { title: 'Role', cell: ({ role }) => role },
              { title: 'Signs in with', cell: ({ signsInWith }) => WAYS[signsInWith] },
              { title: '', look: 'actions', cell: (user) => <Controls {...user} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
