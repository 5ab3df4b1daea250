import { useMutation } from '@tanstack/react-query';
import { CircleCheck, Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { at, call } from '../../api.ts';
import { Field } from '../../ui/field.tsx';
import { Fault } from '../../ui/states.tsx';
import { type Data, entriesOf, get, isMap, put, textOf } from '../yaml/data.ts';
import { type Address, addressOf, urlOf } from './address.ts';
import { declaredAs, type Slot, useDesign } from './context.ts';
import { KeysControl } from './keys.tsx';
import { Hint } from './parts.tsx';
import { Secret, secretNameFor } from './secret.tsx';
import { shapeOf } from './shape.ts';

function Test({ name }: { name: string }): ReactNode {
  const { isSaved } = useDesign();
  const { mutate, data, error, isPending } = useMutation({
    mutationFn: () => call<'testConnection'>('POST', at`connections/${name}/test`),
  });
  return (
    <>
      <div className="row">
        <button type="button" disabled={!isSaved || isPending} onClick={() => mutate()}>
          <Plug /> {isSaved ? 'Test' : 'Save to test'}
        </button>
        {isSaved && data?.works && (
          <span className="badge good" role="status" title={data.message}>
            <CircleCheck /> It works
          </span>
        )}
      </div>
      {isSaved && <Fault error={error ?? (data?.works ? undefined : data?.message)} />}
    </>
  );
}

export function ConnectionControl({ path, label, value, onChange }: Slot): ReactNode {
  const { declarations, file } = useDesign();
  const { connectors } = declarations;
  const url = textOf(isMap(value) ? value.get('url') : value);
  const address = addressOf(url);
  const connector = connectors.find(({ schemes }) => schemes?.includes(address.scheme.toLowerCase()));
  const example = addressOf(String(connector?.example ?? ''));
  const setUrl = (given: string): void => onChange(isMap(value) ? put(value, ['url'], given) : given);
  const setOptions = (given: Data | undefined): void => onChange(entriesOf(given).size > 1 ? given : get(given, 'url'));
  const choose = (kind: string): void => {
    const { scheme, hasServer } = addressOf(String(declaredAs(connectors, kind)?.example));
    const kept = hasServer && address.hasServer ? address : addressOf('');
    onChange(urlOf({ ...kept, scheme, hasServer }));
  };
  const part = (key: Exclude<keyof Address, 'hasServer'>, name: string): ReactNode => (
    <Field label={name}>
      <input
        value={address[key]}
        placeholder={example[key]}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) => setUrl(urlOf({ ...address, [key]: target.value }))}
      />
    </Field>
  );
  const options = connector && shapeOf(connector.options);
  const holdsSql = /sql|postgres|oracle/.test(address.scheme);
  return (
    <div className="form">
      <div className="columns">
        <Field label="Type">
          <select value={connector?.kind ?? ''} onChange={({ target }) => choose(target.value)}>
            {!connector && <option value="">Choose…</option>}
            {connectors.map(({ kind }) => (
              <option key={kind}>{kind}</option>
            ))}
          </select>
        </Field>
        {address.hasServer && part('server', address.scheme === 's3' ? 'Bucket' : 'Server')}
        {connector && part('path', address.hasServer && holdsSql ? 'Database' : 'Path')}
        {address.hasServer && part('user', 'User')}
        {address.hasServer && (
          <Field label="Password">
            <Secret
              label="Password"
              name={secretNameFor([...path, 'password'])}
              value={address.password}
              onChange={(password = '') => setUrl(urlOf({ ...address, password }))}
            />
          </Field>
        )}
      </div>
      <Hint>{connector?.summary}</Hint>
      <Field label="URL">
        <input
          className="code"
          value={url}
          placeholder="Or paste one"
          spellCheck={false}
          onChange={({ target }) => setUrl(target.value)}
        />
      </Field>
      {options?.is === 'keys' && (
        <KeysControl
          shape={options}
          shown={[]}
          path={path}
          label={label}
          value={isMap(value) ? value : new Map([['url', url]])}
          onChange={setOptions}
        />
      )}
      {file === 'millrace.yaml' && path.length === 2 && <Test key={url} name={label} />}
    </div>
  );
}
