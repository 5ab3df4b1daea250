import { CircleCheck, CircleX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileLink } from '../ui/problems.tsx';
import type { Problem } from './forms/context.ts';

export const toneOf = (problems: Problem[]): 'bad' | 'warn' | undefined =>
  problems.some(({ severity }) => severity === 'error') ? 'bad' : problems.length > 0 ? 'warn' : undefined;

export function ProblemIcon({ problems }: { problems: Problem[] }): ReactNode {
  const tone = toneOf(problems);
  if (!tone) return null;
  return tone === 'bad' ? <CircleX aria-label="Error" /> : <TriangleAlert aria-label="Warning" />;
}

export function ProblemCount({ problems }: { problems: Problem[] }): ReactNode {
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const [count, word] = errors > 0 ? [errors, 'error'] : [problems.length, 'warning'];
  return (
    <span className={`badge ${toneOf(problems) ?? 'good'}`}>
      {count === 0 ? <CircleCheck /> : <ProblemIcon problems={problems} />}
      {count === 0 ? 'No problems' : `${count} ${word}${count > 1 ? 's' : ''}`}
    </span>
  );
}

export function ProblemList({ problems, onShow }: { problems: Problem[]; onShow(problem: Problem): void }): ReactNode {
  if (problems.length === 0) return <p className="hint padded">The file is checked as you change it.</p>;
  return (
    <ul className="problem-list" aria-label="Problems">
      {problems.map((problem) => {
        const { at, cause, fix, path } = problem;
        return (
          <li key={`${at.file}:${at.line}:${at.column} ${cause}`} className={toneOf([problem])}>
            <ProblemIcon problems={[problem]} />
            <span>
              {cause} <span className="hint">{fix}</span>
            </span>
            {path ? (
              <button type="button" className="link" onClick={() => onShow(problem)}>
                Show
              </button>
            ) : (
              <FileLink file={at.file} />
            )}
          </li>
        );
      })}
    </ul>
  );
}
