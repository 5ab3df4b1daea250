// The forms of things that have a kind: tasks, hooks, steps, processors and services.
import { type ReactNode, useMemo } from 'react';
import { at, useGet } from '../../api.ts';
import { Field } from '../../ui/field.tsx';
import {
  type Data,
  type Entries,
  entriesOf,
  fromJson,
  get,
  isMap,
  isScalar,
  put,
  renameKey,
  textOf,
} from '../yaml/data.ts';
import { read } from '../yaml/read.ts';
import { type Declarations, type Declared, declaredAs, kindIn, labelOf, type Slot, useDesign } from './context.ts';
import { Control } from './control.tsx';
import { KeysControl } from './keys.tsx';
import { Fold, Hint, ProblemsAt } from './parts.tsx';
import { type KeysShape, type Shape, shapeOf } from './shape.ts';

type Whole = Pick<Slot, 'path' | 'value' | 'onChange'>;

export const blankFor = ({ options }: Declared): Data =>
  /keys|map/.test(shapeOf(options).is) && !options.anyOf ? new Map() : null;

/** So that it is not taken for a default. */
function asExample(data: Data): Data {
  if (isScalar(data)) return data === null ? null : `e.g. ${data}`;
  return isMap(data) ? new Map(Array.from(data, ([key, value]) => [key, asExample(value)])) : data.map(asExample);
}

/** The keys of a place that do not depend on a kind. */
export function PlaceForm({
  place,
  shown,
  without = [],
  ...whole
}: Whole & { place: keyof Declarations['keys']; shown: string[]; without?: string[] }): ReactNode {
  const { keys } = shapeOf(useDesign().declarations.keys[place]) as KeysShape;
  const rank = (name: string): number => (shown.includes(name) ? shown.indexOf(name) : shown.length);
  const ordered = keys.filter(({ name }) => !without.includes(name)).sort((a, b) => rank(a.name) - rank(b.name));
  return <KeysControl {...whole} label="" shape={{ is: 'keys', keys: ordered }} shown={shown} />;
}

/** `inherited` is the body of the reusable task that it overrides. */
export function OptionsForm({
  declared,
  inherited,
  path,
  value,
  onChange,
}: Whole & { declared: Declared; inherited?: Data }): ReactNode {
  const { kind, options, example } = declared;
  const own = shapeOf(options);
  const shape: Shape =
    own.is === 'keys' && isMap(inherited)
      ? { ...own, keys: own.keys.map((key) => ({ ...key, isRequired: false })) }
      : own;
  const isChoice = shape.is === 'scalar' && shape.choices;
  return (
    <>
      {inherited !== undefined && <Hint>What you fill in here overrides the reusable task.</Hint>}
      <Control
        shape={shape}
        path={[...path, kind]}
        label={labelOf(kind)}
        value={get(value, kind)}
        hint={inherited ?? (isChoice ? undefined : asExample(fromJson(example)))}
        owner={declared}
        onChange={(body) =>
          onChange(put(value, [kind], body ?? (inherited === undefined ? blankFor(declared) : undefined)))
        }
      />
      <ProblemsAt path={[...path, kind]} />
    </>
  );
}

function KindChoice({ kinds, value, onChange }: Whole & { kinds: Declared[] }): ReactNode {
  const current = kindIn(entriesOf(value), kinds);
  const choose = (kind: string): void => {
    const declared = declaredAs(kinds, kind);
    if (declared) onChange(put(renameKey(value, current ?? kind, kind), [kind], blankFor(declared)));
  };
  return (
    <Field label="Kind" hint={declaredAs(kinds, current)?.summary.replaceAll('`', '')}>
      <select value={current ?? ''} onChange={({ target }) => choose(target.value)}>
        {!current && <option value="">Choose…</option>}
        {kinds.map(({ kind }) => (
          <option key={kind} value={kind}>
            {labelOf(kind)}
          </option>
        ))}
      </select>
    </Field>
  );
}

function useReusable(name: string): Entries {
  const file = useDesign().definitions.find((each) => each.kind === 'task' && each.name === name)?.file;
  const text = useGet<'readFile'>(at`file?path=${file ?? ''}`, { enabled: file !== undefined }).data?.text;
  return useMemo(() => entriesOf(read(text?.replaceAll('\r\n', '\n') ?? '')?.root.data), [text]);
}

/** A task's kind and its options, or those of the reusable task that it uses. */
export function TaskBody({ choosesKind, ...whole }: Whole & { choosesKind: boolean }): ReactNode {
  const { tasks } = useDesign().declarations;
  const entries = entriesOf(whole.value);
  const reusable = useReusable(textOf(entries.get('use')));
  const declared = declaredAs(tasks, kindIn(reusable, tasks) ?? kindIn(entries, tasks));
  const uses = entries.has('use');
  return (
    <>
      {!uses && (choosesKind || !declared) && <KindChoice {...whole} kinds={tasks} />}
      {(uses || !declared) && (
        <Field label={uses ? 'Reusable task' : 'Or a reusable task'}>
          <Control
            shape={{ is: 'scalar', types: ['string'] }}
            path={[...whole.path, 'use']}
            label="Reusable task"
            value={entries.get('use')}
            onChange={(name) => whole.onChange(put(entries, ['use'], name))}
          />
        </Field>
      )}
      {declared && (
        <OptionsForm key={declared.kind} {...whole} declared={declared} inherited={reusable.get(declared.kind)} />
      )}
    </>
  );
}

export function HookControl(slot: Slot): ReactNode {
  return (
    <div className="form">
      <TaskBody {...slot} choosesKind />
      <Fold title="Hook settings" isOpen={false}>
        <PlaceForm {...slot} place="hook" shown={['on_error', 'timeout', 'retry']} without={['use']} />
      </Fold>
    </div>
  );
}

export function ServiceControl(slot: Slot): ReactNode {
  const { services } = useDesign().declarations;
  const declared = declaredAs(services, kindIn(entriesOf(slot.value), services));
  return (
    <div className="form">
      <KindChoice {...slot} kinds={services} />
      {declared && <OptionsForm key={declared.kind} {...slot} declared={declared} />}
    </div>
  );
}
