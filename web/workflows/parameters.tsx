import type { ReactNode } from 'react';
import type { Answer } from '../api.ts';
import { useMay } from '../session.ts';
import type { Fields } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';

export type Workflow = Answer<'getWorkflow'>;

const PARAM = 'param:';

/** A field that is left empty gives nothing, so the variable keeps its usual value. */
export function paramsOf({ others = '', ...fields }: Fields): Fields {
  const lines = others.split(/\r?\n/).filter((line) => line.trim() !== '');
  const pairs = lines.map((line) => {
    const [, name, value] = /^\s*([^=]+?)\s*=(.*)$/.exec(line) ?? [];
    if (name === undefined) throw new Error(`"${line}" is not a parameter. Write name=value.`);
    return [name, value];
  });
  const declared = Object.entries(fields).filter(([name, value]) => name.startsWith(PARAM) && value !== '');
  return Object.fromEntries([...pairs, ...declared.map(([name, value]) => [name.slice(PARAM.length), value])]);
}

export function Parameters({ variables }: Pick<Workflow, 'variables'>): ReactNode {
  const isEditor = useMay()('editor');
  // A required value may come from a parameter file, so the server is the judge of what is missing.
  return variables
    .filter(({ type }) => isEditor || (type !== 'sql' && type !== 'shell'))
    .map(({ name, type, description, required, persistent, default: usual }) => (
      <Field
        key={name}
        label={name}
        hint={[required && 'Required', type !== 'untyped' && type, description].filter(Boolean).join(' · ')}
      >
        <input
          name={PARAM + name}
          placeholder={persistent ? 'Its saved value' : (usual ?? '')}
          autoComplete="off"
          aria-required={required}
        />
      </Field>
    ));
}

export function OtherParameters(): ReactNode {
  return (
    <Field
      label="Other parameters"
      hint={`One name=value a line${useMay()('editor') ? ', such as $InputFile1=data/in.csv' : ''}.`}
    >
      <textarea name="others" rows={2} />
    </Field>
  );
}
