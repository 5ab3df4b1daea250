import { useMutation } from '@tanstack/react-query';
import { CircleCheck, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Answer, at, call, useGet } from '../api.ts';
import { useMay } from '../session.ts';
import { Page } from '../ui/page.tsx';
import { EditButton } from '../ui/problems.tsx';
import { Empty, Fault, Loaded } from '../ui/states.tsx';

function Connection({
  name,
  url,
  connector,
  capabilities,
}: Answer<'listConnections'>['connections'][number]): ReactNode {
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: () => call<'testConnection'>('POST', at`connections/${name}/test`),
  });
  return (
    <section className="card stack" aria-label={name}>
      <div>
        <div className="row">
          <h2 className="name">{name}</h2> <span className="badge plain">{connector ?? 'unknown kind'}</span>
        </div>
        <code className="hint value">{url}</code>
      </div>
      {useMay()('operator') && (
        <div className="row">
          <button type="button" onClick={() => isPending || mutate()}>
            {isPending ? 'Testing…' : 'Test'}
          </button>
          {capabilities.includes('tables') && (
            <Link className="button" href={at`/connections/${name}`}>
              Browse tables
            </Link>
          )}
        </div>
      )}
      <Fault error={error} />
      {data && (
        <p className={`notice ${data.works ? 'good' : 'bad'}`} role="status">
          {data.works ? <CircleCheck /> : <CircleX />}
          <span>
            <strong>{data.works ? 'It works.' : 'It does not work.'}</strong> {data.message}
          </span>
        </p>
      )}
    </section>
  );
}

export function Connections(): ReactNode {
  return (
    <Page
      title="Connections"
      about="The databases, folders and services that the project uses."
      actions={<EditButton file="millrace.yaml" />}
    >
      <Loaded query={useGet<'listConnections'>('connections')}>
        {({ connections }) =>
          connections.length === 0 ? (
            <div className="card">
              <Empty title="There are no connections yet">
                Name them under <code>connections:</code> in <code>millrace.yaml</code>, such as{' '}
                <code>warehouse: sqlite:warehouse.db</code>.
              </Empty>
            </div>
          ) : (
            <div className="cards">
              {connections.map((each) => (
                <Connection key={`${each.name} ${each.url}`} {...each} />
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
