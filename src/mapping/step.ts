// How a kind of step is declared, and what it is given.
import type * as z from 'zod';
import { suggest } from '../common/nearest.ts';
import type { Located } from '../definition/problems.ts';
import { locate, type YamlNode } from '../definition/yaml-node.ts';
import { fenced } from '../language/expression/sql/layers.ts';
import { ByName } from '../language/lookup.ts';
import type { Mapping, StepPlan } from './definition/mapping.ts';
import { anyError, type Keeps, type Pipeline, SHALLOW } from './pipeline.ts';
import { type Field, type Relation, unknownField, unknownRelation } from './relation.ts';

export interface StepSpec<Options = unknown> {
  kind: string;
  summary: string;
  options: z.ZodType<Options>;
  /** A body, as it is written under the kind's key. */
  example: unknown;
  /** The fewest and the most steps that `from` may name. */
  inputs: [number, number];
  /** The names of its outputs, if it has several. Later steps read `step.name`. */
  groups?(options: Options): string[] | undefined;
  /** Which input columns it needs: `named` if it passes no others on, `all` even if nothing names them. */
  reads?(options: Options): 'named' | 'all' | undefined;
  /** The part of its options that names the columns it needs, if that is not all of them. */
  naming?(options: Options): unknown;
  /** Whether it does something, even if no step reads from it. */
  isEnd?: boolean;
  /** Whether all that has been written so far commits after it. */
  commits?(options: Options): boolean;
}

export interface StepKind<Options = unknown> extends StepSpec<Options> {
  /** Adds its SQL to its input's. The options have their placeholders filled in, if the mapping is running. */
  build(options: Options, step: Step): Promise<Relation | Map<string, Relation> | undefined>;
}

export function defineStep<Options>(kind: StepKind<Options>): StepKind<Options> {
  return kind;
}

const indexes = new WeakMap<Field[], ByName<Field>>();

export function findField({ fields }: Pick<Relation, 'fields'>, name: string): Field | undefined {
  const index = indexes.get(fields) ?? new ByName(fields);
  indexes.set(fields, index);
  return index.get(name);
}

function nodesOf(node: YamlNode): { text: string; at: Located; node?: YamlNode }[] {
  if (node.kind === 'scalar') return [{ text: String(node.value), at: node, node }];
  if (node.kind === 'list') return node.items.flatMap(nodesOf);
  return [...node.entries].flatMap(([text, entry]) => [...nodesOf(entry.node), { text, at: entry.key }]);
}

/** One step of a mapping, while it is checked or run. */
export class Step {
  readonly name: string;
  /** For the plan: how it runs, where that is not simply as SQL. */
  how?: string;

  /** `keeps` tells whether this step or a later one may read a column, and `isRead` whether one reads a group. */
  constructor(
    readonly plan: StepPlan,
    readonly mapping: Mapping,
    readonly pipeline: Pipeline,
    readonly inputs: Relation[],
    readonly keeps: Keeps,
    readonly isRead: (group: string) => boolean,
  ) {
    this.name = plan.name;
  }

  get input(): Relation {
    return this.inputs[0] ?? unknownRelation();
  }

  /** The same step, for rows of which other columns are needed. */
  keeping(keeps: Keeps): Step {
    return new Step(this.plan, this.mapping, this.pipeline, this.inputs, keeps, this.isRead);
  }

  /** Where a text stands among the step's options. */
  locate(text: string, offset = 0): Located {
    const nodes = nodesOf(this.plan.body);
    const found = nodes.find((each) => each.text === text) ?? nodes.find((each) => each.text.includes(text));
    return found?.node ? locate(found.node, text.slice(offset, offset + 200)) : (found?.at ?? this.plan.body);
  }

  problem(near: string, cause: string, fix: string, offset = 0): void {
    this.pipeline.problems.error(this.locate(near, offset), cause, fix);
  }

  field(relation: Relation, name: string, near = name, offset = 0): Field {
    const field = findField(relation, name);
    if (!field && !relation.isOpen) {
      const known = relation.fields.map((each) => each.name);
      this.problem(near, `The step "${this.name}" gets no column "${name}".`, suggest(name, known), offset);
    }
    return field ?? unknownField(name);
  }

  settle(relation: Relation): Promise<Relation> {
    return this.pipeline.settle(relation, this.keeps);
  }

  store(relation: Relation, inOrder = false): Promise<Relation> {
    return this.pipeline.store(relation, this.keeps, inOrder);
  }

  /** Drops the good rows for which the SQL condition does not hold. */
  where(relation: Relation, condition: string): Relation {
    const isBad = relation.errors.length > 0 ? ` OR ${anyError(relation.errors)} IS NOT NULL` : '';
    const [id, holds] = [this.pipeline.name(), condition + isBad];
    // DuckDB copies expressions into a condition that it pushes down, which grows fast with their depth.
    const from =
      relation.depth > SHALLOW
        ? `(FROM (SELECT *, ${fenced(holds)} AS ${id} FROM ${relation.from}) WHERE ${id})`
        : `(FROM ${relation.from} WHERE ${holds})`;
    return { ...relation, from, dropping: [...relation.dropping, this.name], table: undefined };
  }

  /** Counts the rows of a relation that was made from settled ones, and may have any number unless that is `known`. */
  async recount(relation: Relation, madeFrom: number[], known?: number): Promise<Relation> {
    const [rows = 0] = known === undefined ? await this.pipeline.count(relation.from) : [known];
    this.pipeline.log(this.name, `${madeFrom.join(' and ')} rows became ${rows}.`);
    return { ...relation, rows, table: undefined };
  }
}
