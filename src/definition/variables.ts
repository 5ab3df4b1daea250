import { Failure } from '../common/failure.ts';
import { convertValue } from '../language/expression/index.ts';
import { mayHoldPlaceholders } from '../language/placeholders.ts';
import type { Value, ValueType } from '../language/value.ts';
import { bareName, VARIABLE_NAME } from './language-fields.ts';
import { expectMap, parseFields } from './parse-node.ts';
import { SYSTEM_VARIABLES, type VariablePlan } from './plan.ts';
import type { Located, Problems } from './problems.ts';
import { variableFields } from './schemas.ts';
import { child, type ScalarNode, type YamlNode } from './yaml-node.ts';

/** By lower-case name. */
export type DeclaredVariables = Map<string, { plan: VariablePlan; node: YamlNode }>;

export function untypedVariable(name: string): VariablePlan {
  return { name, type: 'untyped', required: false, persistent: false };
}

export function systemVariableFault(name: string): [cause: string, fix: string] | undefined {
  if (!SYSTEM_VARIABLES.has(name.toLowerCase())) return undefined;
  return [`"${name}" is a system variable, and cannot be set.`, 'Choose another name.'];
}

export function readVariables(node: YamlNode | undefined, problems: Problems): DeclaredVariables {
  const variables: DeclaredVariables = new Map();
  for (const [written, entry] of expectMap(node, 'variables', problems)) {
    const name = bareName(written);
    if (!isUsableName(name, entry.key, variables, problems)) continue;
    variables.set(name.toLowerCase(), { plan: readVariable(name, entry.node, problems), node: entry.node });
  }
  return variables;
}

function isUsableName(name: string, at: Located, declared: DeclaredVariables, problems: Problems): boolean {
  const systemFault = systemVariableFault(name);
  if (systemFault) problems.error(at, ...systemFault);
  else if (!VARIABLE_NAME.test(name)) {
    problems.error(at, `"${name}" cannot name a variable.`, 'Use letters, digits and "_", and start with a letter.');
  } else if (declared.has(name.toLowerCase())) {
    problems.error(at, `"${name}" is declared twice: names ignore letter case.`, 'Rename or remove one.');
  } else return true;
  return false;
}

function constant({ value, quoted }: ScalarNode): Value {
  if (value === null) return { type: 'untyped', text: null };
  if (Number.isSafeInteger(value)) return { type: 'bigint', text: String(value) };
  const isText = quoted && !mayHoldPlaceholders(String(value));
  return { type: isText ? 'string' : 'untyped', text: String(value) };
}

function readVariable(name: string, node: YamlNode, problems: Problems): VariablePlan {
  if (node.kind === 'scalar') return { ...untypedVariable(name), value: constant(node) };
  if (node.kind === 'list') {
    problems.error(
      node,
      `The variable "${name}" cannot be a list.`,
      'Write it as text: "a, b" or a JSON array in quotes.',
    );
    return untypedVariable(name);
  }
  const fields = parseFields(variableFields, node, problems);
  const type: ValueType = fields.type === 'date' ? 'datetime' : (fields.type ?? 'untyped');
  const given = child(node, 'default');
  if (given && fields.expr) problems.error(given, `"${name}" has both "default" and "expr".`, 'Keep one.');
  return {
    name,
    description: fields.description,
    type,
    value: given?.kind === 'scalar' ? typedConstant(given, type, problems) : undefined,
    expression: fields.expr,
    required: fields.required ?? false,
    persistent: fields.persistent ?? false,
  };
}

export function typedConstant(node: ScalarNode, type: ValueType, problems: Problems): Value {
  if (type === 'untyped') return constant(node);
  const value: Value = { type: 'untyped', text: node.value === null ? null : String(node.value) };
  try {
    if (!mayHoldPlaceholders(value.text ?? '')) convertValue(value, type, 'UTC');
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    problems.error(node, error.problem, error.fix ?? 'Change the value or the type.');
  }
  return value;
}
