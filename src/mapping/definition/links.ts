// Finds the step that each `from` names, and an order in which every step follows those it needs.
import { suggest } from '../../common/nearest.ts';
import type { Located, Problems } from '../../definition/problems.ts';
import { descend, type YamlNode } from '../../definition/yaml-node.ts';
import { inputStep } from '../steps/input.ts';
import { type MappletOptions, mappletStep } from '../steps/mapplet.ts';
import { outputStep } from '../steps/output.ts';
import { calledBy, type Link, type StepPlan } from './mapping.ts';

export interface WrittenStep extends Omit<StepPlan, 'from'> {
  from: string[];
  fromNode: YamlNode;
}

class Linker {
  private readonly byName: Map<string, WrittenStep>;

  constructor(
    private readonly steps: WrittenStep[],
    private readonly problems: Problems,
  ) {
    this.byName = new Map(steps.map((step) => [step.name, step]));
  }

  linksOf(step: WrittenStep): Link[] {
    const { kind, from, prefix, name, fromNode } = step;
    const instance = kind === inputStep ? this.byName.get(prefix.slice(0, -1)) : undefined;
    if (instance) return this.feeding(step, instance);
    const [fewest = 0, most = Infinity] = kind?.inputs ?? [];
    if (from.length < fewest || from.length > most) {
      const wanted = ['no step', 'one step', 'two steps'][from.length < fewest ? fewest : most];
      const fix =
        most === 0 ? 'Remove "from".' : `Write ${fewest > 1 ? '"from: [a, b]"' : '"from: <step>"'} beside its kind.`;
      this.problems.error(from.length > 0 ? fromNode : step.at, `"${name}" takes its rows from ${wanted}.`, fix);
    }
    return from.map((written, index) => this.link(written, prefix, descend(fromNode, [index])));
  }

  private ends(instance: WrittenStep, kind: unknown): WrittenStep[] {
    return this.steps.filter((step) => step.prefix === `${instance.name}.` && step.kind === kind);
  }

  /** What a mapplet's instance gives one of its inputs. */
  private feeding(input: WrittenStep, instance: WrittenStep): Link[] {
    const inputs = this.ends(instance, inputStep);
    const own = input.name.slice(input.prefix.length);
    const named = (instance.options as MappletOptions).inputs?.[own];
    const written =
      named ?? (inputs.length === instance.from.length ? instance.from[inputs.indexOf(input)] : undefined);
    if (written !== undefined) return [this.link(written, instance.prefix, instance.fromNode)];
    const fix = 'Name a step for each input in "from", or under "inputs".';
    this.problems.error(instance.at, `"${instance.name}" gives the mapplet's input "${own}" no rows.`, fix);
    return [];
  }

  private link(written: string, prefix: string, at: Located): Link {
    const [head = '', group] = written.split(/\.(.*)/);
    const step = this.byName.get(prefix + head);
    const link = { step: prefix + head, group, alias: group ?? head };
    if (!step) {
      const known = this.steps.filter((each) => each.prefix === prefix).map(({ name }) => name.slice(prefix.length));
      this.problems.error(at, `There is no step "${head}".`, suggest(head, known));
    }
    if (!step?.kind) return link;
    const isMapplet = step.kind === mappletStep;
    const groups = isMapplet
      ? this.ends(step, outputStep).map(({ name }) => name.slice(step.name.length + 1))
      : step.kind.groups?.(step.options);
    const chosen = group ?? (isMapplet && groups?.length === 1 ? groups[0] : undefined);
    if (groups?.length === 0) {
      this.problems.error(at, `"${head}" passes no rows on.`, 'Take them from another step.');
    } else if (groups && !groups.includes(chosen ?? '')) {
      const choices = groups.map((each) => `${head}.${each}`);
      const cause = group ? `"${head}" has no output "${group}".` : `"${head}" has several outputs.`;
      this.problems.error(at, cause, `Write one of: ${choices.join(', ')}.`);
    } else if (!groups && group) this.problems.error(at, `"${head}" has only one output.`, `Write "${head}".`);
    return isMapplet ? { step: `${step.name}.${chosen}`, alias: link.alias } : link;
  }
}

export function linkSteps(written: WrittenStep[], problems: Problems): StepPlan[] {
  const linker = new Linker(written, problems);
  const steps = written
    .filter(({ kind }) => kind !== mappletStep)
    .map((step) => ({ ...step, from: linker.linksOf(step) }));
  const byName = new Map(
    steps.flatMap((step) => [[step.name.toLowerCase(), step] as const, [step.name, step] as const]),
  );
  const mayCall = steps.some(({ kind, options }) => kind?.inputs[0] === 0 && kind.groups?.(options)?.length === 0);
  const ordered = new Set<StepPlan>();
  const visit = (step: StepPlan, path: StepPlan[]): void => {
    if (path.includes(step)) {
      const cycle = [...path.slice(path.indexOf(step)), step].map(({ name }) => name);
      problems.error(step.at, `These steps form a cycle: ${cycle.join(' reads ')}.`, 'Remove one of the links.');
    } else if (!ordered.has(step)) {
      for (const name of [...step.from.map((link) => link.step), ...(mayCall ? calledBy(step) : [])]) {
        const earlier = byName.get(name);
        if (earlier) visit(earlier, [...path, step]);
      }
      ordered.add(step);
    }
  };
  for (const step of steps) visit(step, []);
  return [...ordered];
}
