// What a section's heading says, and which places it reaches.

export interface PathStep {
  kind: 'worklet' | 'task';
  /** The instance's name, then the reusable's, if there is one. */
  names: string[];
}

/** A workflow, or a worklet or task in it. A folder or a service that is left out matches every one. */
export interface Place {
  workflow: string;
  folder?: string;
  service?: string;
  path: PathStep[];
}

export interface HeadingStep {
  kind: PathStep['kind'];
  name: string;
}

export type Scope =
  | { kind: 'global' }
  | { kind: 'service'; service: string; node?: string }
  | { kind: 'workflow'; folder?: string; workflow: string; steps: HeadingStep[] }
  /** The task of this name, wherever it is. */
  | { kind: 'task'; folder?: string; task: string }
  | { kind: 'unreadable' };

/** A letter for each part of a heading, so that the forms can be written as patterns. */
const LETTERS: Record<string, string> = { '': 'n', SERVICE: 'V', ND: 'N', WF: 'W', WT: 'L', ST: 'S' };

/** Reads the text between the brackets. */
export function scopeOf(heading: string): Scope {
  const parts = heading.split('.').map((part) => {
    const colon = part.indexOf(':');
    const name = part.slice(colon + 1).trim();
    const tag = part.slice(0, Math.max(colon, 0)).trim().toUpperCase();
    return { letter: (/^[^:[\]]+$/.test(name) && LETTERS[tag]) || '?', name };
  });
  const form = parts.map(({ letter }) => letter).join('');
  const folder = /^n./.test(form) ? parts.shift()?.name : undefined;
  const [{ name } = { name: '' }, ...rest] = parts;
  if (form === 'n' && name.toLowerCase() === 'global') return { kind: 'global' };
  if (/^VN?$/.test(form)) return { kind: 'service', service: name.toLowerCase(), node: rest[0]?.name.toLowerCase() };
  if (/^n?[nS]$/.test(form)) return { kind: 'task', folder, task: name };
  if (!/^n?WL*S?$/.test(form)) return { kind: 'unreadable' };
  const steps = rest.map((part): HeadingStep => ({ kind: part.letter === 'L' ? 'worklet' : 'task', name: part.name }));
  return { kind: 'workflow', folder, workflow: name, steps };
}

export const stepMatches = (step: HeadingStep, actual: PathStep | undefined): boolean =>
  actual?.kind === step.kind && actual.names.includes(step.name);

export interface Reach {
  /** -1 outside any workflow, 0 for the workflow, and n for the nth step of the path. */
  depth: number;
  /** Of two sections at one depth, the greater is the narrower. */
  precision: number;
}

/** Undefined when the scope does not cover the place. */
export function reachOf(scope: Scope, { workflow, folder, service, path }: Place): Reach | undefined {
  if (scope.kind === 'unreadable') return undefined;
  if (scope.kind === 'global') return { depth: -1, precision: 0 };
  if (scope.kind === 'service') {
    const matches = service === undefined || service.toLowerCase() === scope.service;
    return matches ? { depth: -1, precision: scope.node === undefined ? 1 : 2 } : undefined;
  }
  if (scope.folder !== undefined && folder !== undefined && scope.folder !== folder) return undefined;
  const last: HeadingStep | undefined = scope.kind === 'task' ? { kind: 'task', name: scope.task } : scope.steps.at(-1);
  const depth =
    scope.kind === 'task' ? path.findLastIndex((step) => last && stepMatches(last, step)) + 1 : scope.steps.length;
  const matches =
    scope.kind === 'task'
      ? depth > 0
      : scope.workflow === workflow && scope.steps.every((step, index) => stepMatches(step, path[index]));
  // Naming the workflow counts most, then the instance rather than its reusable, then the folder.
  const traits = [scope.kind === 'workflow', last?.name === path[depth - 1]?.names[0], scope.folder !== undefined];
  return matches ? { depth, precision: traits.reduce((total, trait) => total * 2 + Number(trait), 0) } : undefined;
}
