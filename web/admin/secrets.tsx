import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { at, call, useGet } from '../api.ts';
import { Ask, type Fields } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';

const store = ({ name = '', value }: Fields) => call('PUT', at`secrets/${name}`, { value });

/** A password field would drop the line breaks of a private key. */
const valueField = (
  <Field label="Value" hint="It is stored encrypted, and never shown again.">
    <textarea name="value" className="masked" rows={2} required autoComplete="off" spellCheck={false} />
  </Field>
);

export function Secrets(): ReactNode {
  const query = useGet<'listSecrets'>('secrets');
  async function add(fields: Fields): Promise<unknown> {
    if (query.data?.names.includes(fields.name ?? ''))
      throw new Error(`There is a secret "${fields.name}" already. Press Replace beside it.`);
    return store(fields);
  }
  const adding = (
    <Ask
      button={
        <>
          <Plus /> Add a secret
        </>
      }
      look="primary"
      title="Add a secret"
      verb="Store"
      act={add}
    >
      <Field label="Name">
        <input name="name" required autoComplete="off" placeholder="WAREHOUSE_PASSWORD" />
      </Field>
      {valueField}
    </Ask>
  );
  return (
    <Page
      title="Secrets"
      about="Passwords and keys for definitions. The server's environment and .env come first."
      actions={adding}
    >
      <Loaded query={query}>
        {({ names }) => (
          <Table
            label="Secrets"
            rows={names}
            keyOf={(name) => name}
            empty={
              <Empty title="No secrets are stored yet">
                Add one, and write <code>{'{secret:NAME}'}</code> where it is needed.
              </Empty>
            }
            columns={[
              { title: 'Name', cell: (name) => <span className="name">{name}</span> },
              { title: 'Written as', cell: (name) => <code>{`{secret:${name}}`}</code> },
              {
                title: '',
                look: 'actions',
                cell: (name) => (
                  <>
                    <Ask
                      button="Replace"
                      title={`Replace ${name}`}
                      verb="Store"
                      act={({ value = '' }) => store({ name, value })}
                    >
                      {valueField}
                    </Ask>
                    <Ask
                      button="Delete"
                      look="danger"
                      title={`Delete ${name}?`}
                      verb="Delete"
                      act={() => call('DELETE', at`secrets/${name}`)}
                    >
                      <p>Its value cannot be got back, and tasks that need it will fail.</p>
                    </Ask>
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
