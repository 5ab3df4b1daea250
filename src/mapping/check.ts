// Checks a mapping without reading any data. What depends on a source's columns is checked if it declares them.
import type { Problems } from '../definition/problems.ts';
import { buildSteps } from './build.ts';
import type { Mapping, StepPlan } from './definition/mapping.ts';
import { Pipeline } from './pipeline.ts';
import { inputStep } from './steps/input.ts';
import { outputStep } from './steps/output.ts';

export interface PlannedStep {
  name: string;
  kind: string;
  from: string[];
  how: string;
}

/** A step that makes it a mapplet. */
export const mappletEnd = ({ steps }: Mapping): StepPlan | undefined =>
  steps.find(({ kind, prefix }) => (kind === inputStep || kind === outputStep) && prefix === '');

/** As a `file` by itself, it is checked but not planned: each `how` is then the usual one. */
export async function checkMapping(
  mapping: Mapping,
  problems: Problems,
  use: 'file' | 'session' | 'preview',
): Promise<PlannedStep[]> {
  const { steps } = await buildSteps(mapping, new Pipeline(mapping.settings, problems, undefined, use === 'file'));
  const end = mappletEnd(mapping);
  if (end && use !== 'file') {
    problems.error(
      end.at,
      `"${mapping.name}" is a mapplet, which runs only inside a mapping.`,
      'Use it in a "mapplet" step.',
    );
  }
  const last = mapping.steps.at(-1);
  if (last && use !== 'preview' && mapping.steps.every(({ kind }) => kind && !kind.isEnd)) {
    problems.error(last.at, `"${mapping.name}" has no target.`, `Add a step with "from: ${last.name}" and "target:".`);
  }
  return steps.map(({ name, plan, how = 'as SQL' }) => ({
    name,
    kind: plan.kind?.kind ?? '',
    from: plan.from.map(({ step, group }) => (group ? `${step}.${group}` : step)),
    how,
  }));
}
