// A form with one field for each key of a schema.
import { type ReactNode, useId, useState } from 'react';
import { type Data, fromJson, isMap, putInOrder } from '../yaml/data.ts';
import { labelOf, type Slot } from './context.ts';
import { Control } from './control.tsx';
import { Fold, Hint, ProblemsAt, RemoveButton } from './parts.tsx';
import { type Key, type KeysShape, longForm, shapeOf, shortKey } from './shape.ts';

/** Up to this many, every key is shown from the start. */
const FEW = 4;
const ALWAYS_SHOWN =
  /^(connection|connections|table|file|query|event|tasks|properties|variables|parameters|services|schedule|hooks|cron|every|for|until|top|bottom|returns|mode)$/;

function KeyField({ field: { name, schema, isRequired }, ...slot }: Slot & { field: Key }): ReactNode {
  const id = useId();
  const shape = shapeOf(schema);
  const { label, value, path, onChange } = slot;
  // A choice left alone takes its default, so an example would mislead there.
  const isChoice = shape.is === 'scalar' && (shape.isFlag || shape.choices);
  const hint = schema.default === undefined ? (isChoice ? undefined : slot.hint) : fromJson(schema.default);
  const control = <Control {...slot} id={id} shape={shape} hint={hint} />;
  const item = shape.is === 'list' ? shape.item : undefined;
  if (shape.is === 'keys' || shape.is === 'map' || item?.is === 'held' || item?.is === 'keys') {
    return (
      <Fold
        title={label}
        isOpen={
          value !== undefined || isRequired || slot.hint !== undefined || (name === 'connections' && path.length === 1)
        }
      >
        <Hint>{schema.description}</Hint>
        {control}
        <ProblemsAt path={path} />
        {shape.is === 'keys' && value !== undefined && (
          <div className="clear">
            <RemoveButton what={label} onClick={() => onChange(undefined)} />
          </div>
        )}
      </Fold>
    );
  }
  return (
    <div className="field">
      <label htmlFor={id} className={isRequired ? 'required' : ''}>
        {label}
      </label>
      {control}
      <ProblemsAt path={path} />
      <Hint>{schema.description}</Hint>
    </div>
  );
}

interface Props extends Slot {
  shape: KeysShape;
  /** The keys that are shown from the start, beside those that are set. */
  shown?: string[];
}

/** Keys that the shape does not list are left as they are. */
export function KeysControl({ shape, shown, path, value, hint, owner, label, onChange }: Props): ReactNode {
  const entries = longForm(shape, value);
  const hints = longForm(shape, hint);
  const short = shortKey(shape, undefined);
  const [showsAll, showAll] = useState(false);
  // A field stays while it is being emptied.
  const [touched, touch] = useState<string[]>([]);
  const isUsual = (name: string): boolean =>
    shown?.includes(name) ??
    ((shape.keys.length <= FEW && !short) ||
      name === short ||
      hints.has(name) ||
      (short === 'default' ? name === 'type' || name === 'required' : ALWAYS_SHOWN.test(name)));
  const usual = shape.keys.filter(
    ({ name, isRequired }) => isRequired || entries.has(name) || touched.includes(name) || isUsual(name),
  );
  const set = (name: string, given: Data | undefined): void => {
    touch([...new Set([...touched, name])]);
    const changed = putInOrder(
      entries,
      name,
      given,
      shape.keys.map((key) => key.name),
    );
    const alone = changed.size === 1 && !isMap(value) && short ? changed.get(short) : undefined;
    onChange(changed.size === 0 ? undefined : alone !== undefined && !isMap(alone) ? alone : changed);
  };
  const hidden = shape.keys.length - usual.length;
  return (
    <div className="form">
      {shape.short === 'true' && path.at(-1) !== owner?.kind && (
        <label className="row">
          <input
            type="checkbox"
            checked={value !== undefined && value !== false}
            onChange={({ target }) => onChange(target.checked || undefined)}
          />
          Use {label.toLowerCase()}
        </label>
      )}
      {(showsAll ? shape.keys : usual).map((field) => (
        <KeyField
          key={field.name}
          field={field}
          path={[...path, field.name]}
          label={labelOf(field.name)}
          value={entries.get(field.name)}
          hint={hints.get(field.name)}
          owner={owner}
          onChange={(given) => set(field.name, given)}
        />
      ))}
      {hidden > 0 && (
        <button type="button" className="link" aria-expanded={showsAll} onClick={() => showAll(!showsAll)}>
          {showsAll ? 'Fewer options' : `More options (${hidden})`}
        </button>
      )}
    </div>
  );
}
