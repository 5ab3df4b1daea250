import { nearest, suggest } from '../common/nearest.ts';
import { isSpliced, type ValueType } from '../language/value.ts';
import type { Compiled } from './compile.ts';
import type { Names, Use } from './names.ts';
import type { Formula, TaskPlan, VariablePlan } from './plan.ts';
import type { Problems } from './problems.ts';
import { systemVariableFault } from './variables.ts';
import type { YamlNode } from './yaml-node.ts';

export class Assignments {
  readonly writes: Use<VariablePlan>[] = [];

  constructor(
    private readonly compiled: Compiled,
    private readonly names: Names,
    private readonly problems: Problems,
  ) {}

  assigned({ target: name, place, at }: Use<string>): VariablePlan | undefined {
    const systemFault = systemVariableFault(name);
    if (systemFault) {
      this.problems.error(at, ...systemFault);
      return undefined;
    }
    let variable = this.names.variable(name, place.graphs);
    if (!variable) {
      const declared = this.compiled.reader.variables;
      const guess =
        name.length > 3 &&
        nearest(
          name,
          Array.from(declared.keys(), (each) => each.name),
        );
      if (guess) this.problems.warn(at, `"${name}" is not declared, so this makes it.`, `Did you mean "${guess}"?`);
      variable = this.names.declare(name, place.graphs);
    }
    this.writes.push({ target: variable, place, at });
    return variable;
  }

  passed({ target: name, at }: Use<string>, task: TaskPlan): VariablePlan | undefined {
    const variable = this.names.variable(name, [task]);
    if (!variable && task.graph) {
      const declared = task.graph.variables.map((each) => each.name);
      const fix = declared.length > 0 ? suggest(name, declared) : 'Declare it under the worklet\'s "variables".';
      this.problems.error(at, `The worklet has no variable "${name}".`, fix);
    }
    return variable;
  }

  checkFits({ name, type }: VariablePlan, given: ValueType, formula: Formula, isPassed: boolean, node: YamlNode): void {
    const isNumber = (kind: ValueType): boolean => ['integer', 'bigint', 'decimal', 'double'].includes(kind);
    const isConstant = formula.$expression.references.length === 0;
    if (isSpliced(type) && !(isPassed && (isConstant || given === type))) {
      this.problems.error(
        node,
        `"${name}" is spliced as ${type}, so only a definition, a parameter file or --param can set it.`,
        'Use a string or an identifier for a computed value.',
      );
    } else if ((isNumber(type) && given === 'datetime') || (type === 'datetime' && isNumber(given))) {
      this.problems.error(
        node,
        `"${name}" has the type ${type}, and this gives ${given}.`,
        'Convert it, or change the type.',
      );
    }
  }
}
