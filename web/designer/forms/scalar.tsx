import { ExternalLink, Plus } from 'lucide-react';
import { type ChangeEvent, type KeyboardEvent, type ReactNode, useId } from 'react';
import { Link } from 'wouter';
import { plainValue } from '../../../src/definition/read-yaml.ts';
import { designerOf } from '../../ui/problems.tsx';
import { itemsOf, type Scalar, textOf } from '../yaml/data.ts';
import { type Slot, useDesign } from './context.ts';
import { Secret, secretNameFor } from './secret.tsx';
import type { ScalarShape } from './shape.ts';
import { CRON_WORDS, connectionNamed, definitionNamed, optionOf, suggestionsFor } from './suggestions.ts';
import { useTables } from './tables.tsx';

const MANY_LINES = /(query|sql|where|body|html|run|description|text|message|specification|schema)$/;
const SECRET = /(password|passphrase|secret|bearer|secret_access_key|token)$/;

/** A number stays as it is typed: 19.90 is not 19.9. */
function typed(text: string, types: string[]): Scalar | undefined {
  if (text === '') return undefined;
  const value = plainValue(text);
  return value !== null && (types.includes(typeof value) || types.includes('integer')) ? value : text;
}

export function ScalarControl({ shape, ...slot }: Slot & { shape: ScalarShape }): ReactNode {
  const { path, label, value, hint, id, onChange } = slot;
  const design = useDesign();
  const listId = useId();
  const option = optionOf(path);
  const tables = useTables(option === 'table' ? [...path.slice(0, -1), 'connection'] : undefined).data?.tables;
  const text = textOf(value);
  const placeholder = textOf(itemsOf(hint)[0]);
  const common = {
    id,
    value: text,
    'aria-label': label,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onChange(typed(target.value, shape.types)),
  };
  const choices = shape.isFlag ? ['true', 'false'] : shape.choices;
  if (choices) {
    const said = (choice: string): string => (shape.isFlag && { true: 'Yes', false: 'No' }[choice]) || choice;
    return (
      <select {...common}>
        <option value="">{placeholder ? `Default (${said(placeholder)})` : 'Not set'}</option>
        {[...new Set([...choices, text])].filter(Boolean).map((choice) => (
          <option key={choice} value={choice}>
            {said(choice)}
          </option>
        ))}
      </select>
    );
  }
  if (SECRET.test(option) && !slot.isUserNamed && typeof path.at(-1) === 'string')
    return <Secret {...slot} value={text} name={secretNameFor(path)} />;

  const [kind, needs] = [definitionNamed(slot), connectionNamed(slot)];
  const suggestions = tables ?? suggestionsFor(slot, design);
  if (!kind && !needs && option !== 'table' && suggestions.length === 0) {
    const isProse = option === 'description';
    // Enter after a path or a name must not become part of it.
    const onKeyDown = (event: KeyboardEvent): unknown =>
      event.key === 'Enter' &&
      !event.shiftKey &&
      !MANY_LINES.test(option) &&
      !text.includes('\n') &&
      event.preventDefault();
    return (
      <textarea
        {...common}
        rows={1}
        onKeyDown={onKeyDown}
        placeholder={placeholder}
        spellCheck={isProse}
        className={isProse ? '' : 'code'}
      />
    );
  }
  const named = design.definitions.find((each) => each.kind === kind && each.name === text);
  return (
    <div className="control-row">
      <input
        {...common}
        list={listId}
        placeholder={(!kind && !needs && placeholder) || 'Choose or type'}
        autoComplete="off"
        className="code"
      />
      <datalist id={listId}>
        {[...new Set(suggestions)].map((name) => (
          <option key={name} value={name} label={CRON_WORDS.get(name)} />
        ))}
      </datalist>
      {named && (
        <Link href={designerOf(named.file)} className="button quiet" aria-label={`Open ${text}`} title={`Open ${text}`}>
          <ExternalLink />
        </Link>
      )}
      {needs && (
        <a
          href="#/design/millrace.yaml"
          target="_blank"
          rel="noopener"
          className="button quiet"
          aria-label="Add a connection"
          title="Add a connection, in a new tab"
        >
          <Plus />
        </a>
      )}
    </div>
  );
}
