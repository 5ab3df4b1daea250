// From what a caller asks for to a checked plan and the facts of its run.
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { asBadCall, BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { Definition } from '../definition/catalog.ts';
import { check } from '../definition/check.ts';
import { compile } from '../definition/compile.ts';
import { SYSTEM_VARIABLES, type WorkflowPlan } from '../definition/plan.ts';
import { type Problem, Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { recordedSources, type Sources } from '../definition/sources.ts';
import { datetimeValue, instantOf } from '../language/expression/index.ts';
import { valuesFor } from '../language/parameter-file.ts';
import { readOnlyVariable } from '../language/parameters.ts';
import { isSpliced } from '../language/value.ts';
import type { StoredDefinition } from '../store/store.ts';
import { paramKey, workflowPlace } from '../workflow/parameters.ts';
import type { RunRequest } from '../workflow/state.ts';
import { declaredParameterFile, readParameterFile, warnOfSlips } from './parameter-files.ts';
import type { SessionPlans } from './sessions.ts';
import type { Workspace } from './workspace.ts';

export interface Call extends Omit<RunRequest, 'parameterFile'> {
  /** A workflow's or a reusable task's name, or the path of its file from the project's root. */
  target: { name: string } | { file: string };
  paramFile?: string;
  /** The content of a `paramFile` that is on another machine. */
  paramFileText?: string;
}

export interface Loaded {
  plan: WorkflowPlan;
  request: RunRequest;
  definition: StoredDefinition;
  warnings: Problem[];
  /** Throws for the problems of its sessions' mappings, and gives their plans. With no session it loads nothing. */
  checkSessions(): Promise<SessionPlans>;
}

export function findDefinition(project: Project, target: Call['target'], problems: Problems): Definition {
  const { catalog } = project;
  const kinds = ['workflow', 'task', 'flow', 'worklet', 'mapping'] as const;
  const file = 'file' in target ? catalog.file(target.file) : catalog.find(kinds, target.name, problems);
  const definition = file && catalog.load(file, problems);
  if (definition) return definition;
  problems.throwErrors();
  if ('file' in target) throw new BadCall(`${target.file} does not exist.`, 'Check the path.');
  throw new BadCall(
    `There is no workflow, task or flow "${target.name}" in this project.`,
    catalog.suggest(kinds, target.name),
  ).of('no_such_name');
}

/** What was asked for is a flow, where only a workflow or a task will do. */
export class IsFlow extends BadCall {}

export function refuseFlow({ kind, name }: Definition): void {
  if (kind === 'flow')
    throw new IsFlow(`"${name}" is a flow, not a workflow.`, 'See "millrace flow --help".').of('no_such_name');
}

/** The variables that a request gives values, whether or not they are declared. */
export function givenNames(request: RunRequest, plan: WorkflowPlan): Set<string> {
  const { params, passed = [], parameterFile } = request;
  const inFile = parameterFile ? valuesFor(parameterFile.content, workflowPlace(plan, request)).keys() : [];
  const keys = [...params.map(([key]) => paramKey(key)), ...passed.map(([key]) => `$$${key.toLowerCase()}`), ...inFile];
  return new Set(keys.filter((key) => key.startsWith('$$')).map((key) => key.slice(2)));
}

function loadWith(
  workspace: Workspace,
  project: Project,
  target: Call['target'],
  requestFor: (plan: WorkflowPlan) => RunRequest,
  problems: Problems,
): Loaded {
  const definition = findDefinition(project, target, problems);
  refuseFlow(definition);
  if (definition.kind === 'mapping') {
    throw new BadCall(
      `"${definition.name}" is a mapping, which a session runs.`,
      `Add a task with "session: ${definition.name}" to a workflow, or try "millrace preview".`,
    ).of('no_such_name');
  }
  if (definition.kind === 'worklet') {
    throw new BadCall(
      `"${definition.name}" is a worklet, which runs only inside a workflow.`,
      `Add a task with "worklet: ${definition.name}" to one.`,
    ).of('no_such_name');
  }
  const compiled = compile(project, definition, problems);
  const { plan } = compiled;
  const files = [...new Set([definition.node.file, ...compiled.reader.files])];
  for (const { text } of files) workspace.secrets.watch(text);
  const request = requestFor(plan);
  check(compiled, givenNames(request, plan), false, problems);
  problems.throwErrors();
  if (request.parameterFile && project.catalog.isWhole) {
    warnOfSlips(
      request.parameterFile,
      plan,
      files.map(({ text }) => text),
      project,
      problems,
    );
  }
  const hash = createHash('sha256').update(JSON.stringify(files)).digest('hex');
  async function checkSessions(): Promise<SessionPlans> {
    if (![...compiled.reader.tasks.values()].some(({ body }) => body?.spec.mapping)) return new Map();
    const plans = await (await import('./sessions.ts')).checkSessions(compiled, true, problems);
    problems.throwErrors();
    return plans;
  }
  return { plan, request, definition: { hash, files }, warnings: problems.list(), checkSessions };
}

function requestOf(
  workspace: Workspace,
  { target: _, paramFile, paramFileText, ...asked }: Call,
  plan: WorkflowPlan,
): RunRequest {
  const path = paramFile === undefined ? declaredParameterFile(plan, workspace) : resolve(paramFile);
  for (const [, text] of asked.params) workspace.secrets.watch(text);
  return {
    ...asked,
    parameterFile: path === undefined ? undefined : readParameterFile(path, workspace, paramFileText),
    params: asked.params.map(([name, text]) => [name, workspace.secrets.mask(text)]),
    passed: asked.passed?.map(([name, value]) => [name, workspace.secrets.conceal(value)]),
    scheduledFor: asked.scheduledFor && slotOf(asked.scheduledFor, plan.timeZone),
  };
}

export function loadCall(workspace: Workspace, call: Call, sources?: Sources): Loaded {
  const problems = new Problems();
  const project = workspace.project(problems, sources);
  const loaded = loadWith(workspace, project, call.target, (plan) => requestOf(workspace, call, plan), problems);
  checkGiven(loaded);
  return loaded;
}

/** Another call of what has been loaded, which gives the same names other values. */
export function reloadCall(workspace: Workspace, loaded: Loaded, call: Call): Loaded {
  return { ...loaded, request: requestOf(workspace, call, loaded.plan) };
}

/** A run's definition as it started, or with `corrected` as its files are now. */
export function loadRecorded(
  workspace: Workspace,
  { files }: StoredDefinition,
  request: RunRequest,
  corrected: boolean,
): Loaded {
  const problems = new Problems();
  const project = workspace.project(problems, corrected ? undefined : recordedSources(files));
  workspace.secrets.watch(JSON.stringify(request));
  return loadWith(workspace, project, { file: files[0]?.path ?? '' }, () => request, problems);
}

function slotOf(written: string, timeZone: string): string | undefined {
  const instant = asBadCall(() => instantOf({ type: 'untyped', text: written }, timeZone), '--for: ');
  return datetimeValue(instant ?? 0, 'UTC').text ?? undefined;
}

function checkGiven({ plan, request: { params, passed = [] } }: Loaded): void {
  const variables = new Map(plan.root.graph.variables.map((variable) => [variable.name.toLowerCase(), variable]));
  for (const [written, given] of [...params, ...passed]) {
    const name = written.replace(/^\$+/, '');
    const variable = variables.get(name.toLowerCase());
    if (SYSTEM_VARIABLES.has(name.toLowerCase()) || readOnlyVariable(name)) {
      throw new BadCall(
        `"${name}" is a system variable, and cannot be set.`,
        name === 'scheduledfor' ? 'Use --for.' : undefined,
      );
    }
    if (typeof given !== 'string' && variable && isSpliced(variable.type)) {
      throw new BadCall(
        `"${name}" is spliced as ${variable.type}, so only --param, a parameter file or an editor can set it.`,
        'Declare it as a string.',
      );
    }
    const isOfMapping =
      typeof given === 'string' && plan.mappings.variables.some((each) => each.toLowerCase() === name.toLowerCase());
    if (!variable && !isOfMapping && (typeof given !== 'string' || paramKey(written).startsWith('$$'))) {
      const known = [...Array.from(variables.values(), (each) => each.name), ...plan.mappings.variables];
      throw new BadCall(
        `"${plan.name}" has no variable "${name}".`,
        known.length > 0 ? suggest(name, known) : 'Declare it under "variables".',
      );
    }
  }
}
