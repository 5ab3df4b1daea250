// The small pieces that all forms share.
import { type LucideIcon, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Fault } from '../../ui/states.tsx';
import { isSame, type Path } from '../yaml/data.ts';
import { useDesign } from './context.ts';

interface ButtonProps {
  label: string;
  icon: LucideIcon;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ label, icon: Icon, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" className="quiet" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function RemoveButton({ what, onClick }: { what: string; onClick(): void }): ReactNode {
  return <IconButton label={`Remove ${what}`} icon={X} onClick={onClick} />;
}

/** A description, in which `backticks` mark code. */
export function Hint({ children }: { children: string | undefined }): ReactNode {
  const pieces = Array.from(children?.matchAll(/`([^`]+)`|[^`]+/g) ?? [], ({ 0: all, 1: code, index }) =>
    code ? <code key={index}>{code}</code> : all,
  );
  return children && <p className="hint">{pieces}</p>;
}

export function ProblemsAt({ path }: { path: Path }): ReactNode {
  return useDesign()
    .problems.filter((problem) => problem.path && isSame([...problem.path], [...path]))
    .map(({ severity, cause, fix }) => (
      <p key={cause} className={`field-problem ${severity === 'error' ? 'bad' : 'warn'}`}>
        <TriangleAlert /> {cause} {fix}
      </p>
    ));
}

interface NameProps {
  id?: string;
  label: string;
  name: string;
  /** Why a name will not do. */
  faultOf(name: string): string | false | undefined;
  onRename(name: string): void;
}

/** It renames on Enter or on leaving, since half a name may be another's. */
export function NameInput({ id, label, name, faultOf, onRename }: NameProps): ReactNode {
  const [typed, setTyped] = useState<{ over: string; text: string }>();
  const text = typed?.over === name ? typed.text : name;
  const fault = text !== name && (text.trim() === '' ? 'It needs a name.' : faultOf(text.trim()));
  const commit = (): void => {
    if (fault) return;
    setTyped(undefined);
    if (text.trim() !== name) onRename(text.trim());
  };
  return (
    <div className="name-input">
      <input
        id={id}
        aria-label={label}
        aria-invalid={Boolean(fault)}
        value={text}
        spellCheck={false}
        autoComplete="off"
        onChange={({ target }) => setTyped({ over: name, text: target.value })}
        onBlur={commit}
        onKeyDown={({ key }) => (key === 'Enter' ? commit() : key === 'Escape' && setTyped(undefined))}
      />
      <Fault error={fault || undefined} />
    </div>
  );
}

/** A part of a panel that folds away. */
export function Fold({ title, isOpen, children }: { title: string; isOpen: boolean; children: ReactNode }): ReactNode {
  const [isShown, show] = useState(isOpen);
  return (
    <fieldset className="section" aria-label={title}>
      <button type="button" className="fold" aria-expanded={isShown} onClick={() => show(!isShown)}>
        {title}
      </button>
      {isShown && <div className="form">{children}</div>}
    </fieldset>
  );
}
