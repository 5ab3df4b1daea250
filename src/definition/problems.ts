import { BadCall, type Failure } from '../common/failure.ts';

export interface SourceFile {
  /** From the project's root, with forward slashes. */
  path: string;
  text: string;
  /** Why it could not be read. Its text is then good only for guessing its name. */
  fault?: Failure;
}

export interface Located {
  file: SourceFile;
  offset: number;
}

export interface Problem {
  severity: 'error' | 'warning';
  at: { file: string; line: number; column: number };
  cause: string;
  fix: string;
}

export function formatProblem({ severity, at, cause, fix }: Problem): string {
  return `${at.file}:${at.line}:${at.column}: ${severity === 'warning' ? 'warning: ' : ''}${cause}\n  ${fix}`;
}

export class DefinitionError extends BadCall {
  constructor(problems: Problem[]) {
    super(problems.map(formatProblem).join('\n'));
  }
}

/** Past this many, further problems are not collected: finding each one's nearest name takes time. */
const MOST_PROBLEMS = 500;

/** Collects every problem, so that all are reported at once. */
export class Problems {
  private readonly found = new Map<string, Problem>();
  private readonly lineStarts = new Map<SourceFile, number[]>();
  private errors = 0;

  error(at: Located, cause: string, fix: string): void {
    this.add({ severity: 'error', at: this.position(at), cause, fix });
  }

  warn(at: Located, cause: string, fix: string): void {
    this.add({ severity: 'warning', at: this.position(at), cause, fix });
  }

  add(problem: Problem): void {
    // A reusable task or worklet is checked once for each use.
    const key = formatProblem(problem);
    if (this.found.has(key)) return;
    if (problem.severity === 'warning' && this.found.size - this.errors >= MOST_PROBLEMS) return;
    this.found.set(key, problem);
    if (problem.severity === 'error' && ++this.errors >= MOST_PROBLEMS) throw new DefinitionError(this.list());
  }

  list(): Problem[] {
    return [...this.found.values()].sort(
      ({ at: a }, { at: b }) =>
        Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line || a.column - b.column,
    );
  }

  throwErrors(): void {
    if (this.errors > 0) throw new DefinitionError(this.list());
  }

  position({ file, offset }: Located): Problem['at'] {
    let starts = this.lineStarts.get(file);
    if (!starts) {
      starts = [0, ...Array.from(file.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
      this.lineStarts.set(file, starts);
    }
    const line = starts.findLastIndex((start) => start <= offset);
    return { file: file.path, line: line + 1, column: offset - (starts[line] ?? 0) + 1 };
  }
}
