// A mapping as it was read: its steps in an order in which they can be built, with mapplets written out in place.
import type { VariablePlan } from '../../definition/plan.ts';
import type { Located } from '../../definition/problems.ts';
import type { YamlNode } from '../../definition/yaml-node.ts';
import type { StepKind } from '../step.ts';
import type { Settings } from './settings.ts';

/** A variable is a persistent one. */
export interface Declaration extends VariablePlan {
  mapplet?: string;
  /** Which of its start and final values a good run saves. */
  keeps: 'last' | 'max' | 'min';
}

export interface Link {
  step: string;
  /** One of several outputs. */
  group?: string;
  /** The last part of the name that `from` gave, to tell clashing columns apart. */
  alias: string;
}

export interface StepPlan {
  name: string;
  /** `instance.` within a mapplet. */
  prefix: string;
  at: Located;
  /** Absent when its kind or its options could not be read. */
  kind?: StepKind;
  options: unknown;
  body: YamlNode;
  from: Link[];
}

export interface Mapping {
  name: string;
  settings: Settings;
  /** By name in lower case. */
  declarations: Map<string, Declaration>;
  steps: StepPlan[];
  /** While it is checked for a session: whether the workflow may give a variable that it does not declare. */
  isOutsideName?(name: string): boolean;
  /** Likewise: reports a connection that the workflow does not have. */
  checkConnection?(name: string, at: Located): void;
}

/** Every text among a step's options: keys, values and expressions. */
export function textsOf(options: unknown, found: string[] = []): string[] {
  if (typeof options === 'string') found.push(options);
  else if (typeof options === 'object' && options !== null) {
    for (const key of Object.keys(options)) {
      if (key === '$expression') continue;
      found.push(key);
      textsOf(Reflect.get(options, key), found);
    }
  }
  return found;
}

export const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** The unconnected lookups and procedures that a step calls, by name in lower case. */
export function calledBy({ options, prefix }: StepPlan): string[] {
  const calls = [
    ...textsOf(options)
      .join('\0')
      .matchAll(/:(?:LKP|SP)\s*\.\s*([\p{L}\p{N}_]+)/giu),
  ];
  return calls.map(([, name]) => `${prefix}${name}`.toLowerCase());
}

/** The steps whose rows it takes or that it calls, in lower case. */
export function neededBy(step: StepPlan): string[] {
  return [...step.from.map((link) => link.step.toLowerCase()), ...calledBy(step)];
}

/** The steps that are wanted and all that they need, by name in lower case. */
export function withNeeded(steps: StepPlan[], isWanted: (key: string) => boolean): Set<string> {
  const needs = new Map(steps.map((step) => [step.name.toLowerCase(), neededBy(step)]));
  const found = new Set([...needs.keys()].filter(isWanted));
  for (const key of found) for (const needed of needs.get(key) ?? []) found.add(needed);
  return found;
}
