// Chooses the control for a value's shape.
import { type ReactNode, useState } from 'react';
import { type Data, entriesOf, isMap, isScalar, itemsOf, textOf } from '../yaml/data.ts';
import { ListControl, MapControl } from './collections.tsx';
import { HookControl, ServiceControl } from './components.tsx';
import { ConnectionControl } from './connection.tsx';
import { type Slot, useDesign } from './context.ts';
import { KeysControl } from './keys.tsx';
import { ScalarControl } from './scalar.tsx';
import { type EitherShape, type Shape, shapeOf } from './shape.ts';
import { TablePicker } from './tables.tsx';

const WORDS = { scalar: 'Text', list: 'A list', map: 'By name', keys: 'Options', either: '', held: '' };

function fits(shape: Shape, value: Data): boolean {
  if (shape.is === 'keys')
    return isMap(value) && [...value.keys()].every((key) => shape.keys.some(({ name }) => name === key));
  if (shape.is === 'list') return Array.isArray(value) || (shape.allowsOne && fits(shape.item, value));
  if (shape.is === 'either') return shape.shapes.some((each) => fits(each, value));
  return shape.is === 'map' ? isMap(value) : isScalar(value);
}

/** Keeps the names, which is all that a list and a map share. */
function converted(value: Data | undefined, to: Shape): Data | undefined {
  const names = (isMap(value) ? [...value.keys()] : itemsOf(value).map(textOf)).filter(Boolean);
  if (names.length === 0 || to.is === 'keys') return undefined;
  return to.is === 'map' ? new Map(names.map((name) => [name, null])) : to.is === 'list' ? names : names[0];
}

function EitherControl({ shape: { shapes }, ...slot }: Slot & { shape: EitherShape }): ReactNode {
  const { value, label, onChange } = slot;
  const [chosen, choose] = useState(0);
  const isBlank = value === undefined || value === null || value === '';
  const index =
    isBlank || fits(shapes[chosen] as Shape, value) ? chosen : shapes.findIndex((each) => fits(each, value));
  const wordFor = (shape: Shape): string =>
    shape.is === 'keys' ? shape.keys.map(({ name }) => name).join(', ') : WORDS[shape.is];
  return (
    <div className="either">
      <fieldset className="segments" aria-label={`How ${label} is given`}>
        {shapes.map((shape, at) => (
          <button
            key={wordFor(shape)}
            type="button"
            aria-pressed={at === index}
            onClick={() => {
              choose(at);
              if (at !== index && !isBlank) onChange(converted(value, shape));
            }}
          >
            {wordFor(shape)}
          </button>
        ))}
      </fieldset>
      <Control {...slot} shape={shapes[Math.max(index, 0)] as Shape} />
    </div>
  );
}

function InnerTasks({ path, value, onChange }: Slot): ReactNode {
  const { open } = useDesign();
  const { size } = entriesOf(value);
  const enter = (): void => {
    if (!isMap(value)) onChange(new Map());
    open(path.slice(0, -1));
  };
  return (
    <button type="button" onClick={enter}>
      {size === 0 ? 'Add tasks inside it' : `Open its ${size === 1 ? 'task' : `${size} tasks`}`}
    </button>
  );
}

export function Control({ shape, ...slot }: Slot & { shape: Shape }): ReactNode {
  const { declarations } = useDesign();
  switch (shape.is) {
    case 'scalar':
      return <ScalarControl {...slot} shape={shape} />;
    case 'list':
      return <ListControl {...slot} shape={shape} />;
    case 'map':
      return <MapControl {...slot} shape={shape} />;
    case 'keys':
      return <KeysControl {...slot} shape={shape} />;
    case 'either':
      return (
        <>
          {slot.path.slice(-2).join('.') === 'replicate.tables' && <TablePicker {...slot} />}
          <EitherControl {...slot} shape={shape} />
        </>
      );
    case 'held': {
      const Held = { tasks: InnerTasks, task: HookControl, service: ServiceControl, connection: ConnectionControl }[
        shape.holds
      ];
      return Held ? <Held {...slot} /> : <Control {...slot} shape={shapeOf(declarations.keys.variables)} />;
    }
  }
}
