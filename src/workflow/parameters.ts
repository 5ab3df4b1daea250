// What --param and the parameter file say at a place in the run.
import { Failure } from '../common/failure.ts';
import { valuesFor } from '../language/parameter-file.ts';
import {
  isServiceVariable,
  isSessionParameter,
  type ReadOnlyVariable,
  readOnlyVariable,
  serviceDefault,
} from '../language/parameters.ts';
import { NO_NAMES, splitText } from '../language/placeholders.ts';
import type { Value } from '../language/value.ts';
import type { Node } from './node.ts';
import type { RunRequest } from './state.ts';

type FileValues = ReturnType<typeof valuesFor>;
type Place = Parameters<typeof valuesFor>[1];

/** A --param's name as a parameter file would write it, in lower case: `$$region` or `$inputfile1`. */
export function paramKey(name: string): string {
  const bare = name.replace(/^\$+/, '');
  const isParameter = name.startsWith('$')
    ? !name.startsWith('$$')
    : isServiceVariable(bare) || isSessionParameter(bare);
  return `${isParameter ? '$' : '$$'}${bare.toLowerCase()}`;
}

export function givenParam({ params }: RunRequest, key: string): string | undefined {
  const bare = key.replace(/^\$+/, '');
  return params.findLast(([name]) => paramKey(name) === key || name.toLowerCase() === bare)?.[1];
}

export function placeStep({ name, use, kind, graph }: Node['plan']): Place['path'][number] {
  const names = [name, use, graph?.worklet].filter((each) => each !== undefined);
  return { kind: kind === 'worklet' || graph ? 'worklet' : 'task', names };
}

export function workflowPlace({ name, folder }: Node['run']['plan'], request: RunRequest): Place {
  return { workflow: name, folder: folder ?? request.folder, service: request.service, path: [] };
}

/** The tasks from the workflow down to this node. */
export function tasksAbove(node: Node): Node[] {
  return [...node.lineage()].filter(({ role }) => role === 'task').reverse();
}

const cached = new WeakMap<Node, FileValues>();

/** Lets a session's hook read the session's own parameter file, wherever the run's is silent. */
export function lendFileValues(hook: Node, values: FileValues): void {
  cached.delete(hook);
  cached.set(hook, new Map([...values, ...(fileValues(hook) ?? [])]));
}

export function fileValues(node: Node): FileValues | undefined {
  const { facts, plan } = node.run;
  if (!facts.parameterFile) return cached.get(node);
  const path = tasksAbove(node).map((task) => placeStep(task.plan));
  const values = cached.get(node) ?? valuesFor(facts.parameterFile.content, { ...workflowPlace(plan, facts), path });
  cached.set(node, values);
  return values;
}

export function isParameterSet(node: Node, name: string): boolean {
  const key = `$${name.toLowerCase()}`;
  return node.run.facts.params.some(([given]) => paramKey(given) === key) || fileValues(node)?.has(key) === true;
}

const MOST_NESTING = 10;

/** A value from a file or from --param. Secrets' references and service variables in it are filled in. */
export function givenValue(text: string | null, node: Node, expands: boolean, depth = 0): Value {
  if (text === null) return { type: 'untyped', text };
  const secrets: string[] = [];
  const parts = splitText(text, NO_NAMES).map((part) => {
    if (typeof part === 'string') return part;
    const { kind, name } = part.reference;
    if (kind === 'secret') {
      secrets.push(name);
      return `{secret:${name}}`;
    }
    if (kind !== 'parameter' || !expands || !isServiceVariable(name)) return part.source;
    const inner = readParameter(node, name, depth + 1);
    secrets.push(...(inner.secrets ?? []));
    return inner.text ?? '';
  });
  return { type: 'untyped', text: parts.join(''), ...(secrets.length > 0 && { secrets }) };
}

/** A session parameter or a service variable. `name` has no `$`. */
export function readParameter(node: Node, name: string, depth = 0): Value {
  if (depth > MOST_NESTING) throw new Failure(`The value of $${name} depends on itself.`, 'Mend the parameter file.');
  const fixed = readOnlyVariable(name);
  if (fixed) return { type: 'string', text: readOnlyValues(node)[fixed] };

  const key = `$${name.toLowerCase()}`;
  const param = givenParam(node.run.facts, key);
  if (param !== undefined) return givenValue(param, node, false);
  const text = fileValues(node)?.get(key)?.value ?? serviceDefault(name);
  if (text !== undefined) return givenValue(text, node, true, depth);
  if (key === '$pmrootdir') return { type: 'string', text: node.run.facts.root };
  throw new Failure(
    `The parameter $${name} has no value.`,
    `Set it in the parameter file, or with --param '$${name}=…'.`,
  ).of('no_session_parameter');
}

function readOnlyValues(node: Node): Record<ReadOnlyVariable, string> {
  const { plan, facts } = node.run;
  return {
    PMWorkflowName: plan.name,
    PMWorkflowRunId: facts.id,
    PMWorkflowRunInstanceName: facts.instance ?? '',
    PMFolderName: plan.folder ?? facts.folder ?? '',
    PMSessionName: tasksAbove(node).at(-1)?.name ?? '',
    PMRepositoryServiceName: 'millrace',
    PMIntegrationServiceName: facts.service ?? 'millrace',
  };
}
