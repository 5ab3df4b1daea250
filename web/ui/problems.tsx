import { PencilRuler, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Answer } from '../api.ts';
import { useMay } from '../session.ts';
import { useFirst } from './table.tsx';

export const designerOf = (file: string): string => `/design/${file.split('/').map(encodeURIComponent).join('/')}`;

/** A definition's file, which an editor can open. */
export function FileLink({ file, children = file }: { file: string; children?: ReactNode }): ReactNode {
  const name = <code>{children}</code>;
  return useMay()('editor') ? <Link href={designerOf(file)}>{name}</Link> : name;
}

export function EditButton({ file }: { file: string }): ReactNode {
  return (
    useMay()('editor') && (
      <Link className="button" href={designerOf(file)}>
        <PencilRuler /> Edit
      </Link>
    )
  );
}

export function Problems({ problems }: { problems: Answer<'getOverview'>['problems'] }): ReactNode {
  const [shown, more] = useFirst(problems);
  return (
    <>
      {shown.map(({ severity, at: { file, line, column }, cause, fix }) => (
        <p key={`${file}:${line}:${column} ${cause}`} className={`notice ${severity === 'error' ? 'bad' : 'warn'}`}>
          <TriangleAlert />
          <span>
            <FileLink file={file}>{`${file}:${line}:${column}`}</FileLink> {severity === 'warning' && 'Warning: '}
            {cause} <span className="hint">{fix}</span>
          </span>
        </p>
      ))}
      {more}
    </>
  );
}
