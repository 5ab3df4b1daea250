import { relative } from 'node:path';
import { BadCall } from '../common/failure.ts';
import { codePath } from '../connectors/local/project-path.ts';
import { SYSTEM_VARIABLES, tasksWithin, type WorkflowPlan } from '../definition/plan.ts';
import type { Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { readText } from '../definition/sources.ts';
import { parameterFileWarnings, parseParameterFile } from '../language/parameter-file.ts';
import { SERVICE_VARIABLES } from '../language/parameters.ts';
import { NO_NAMES, placeholdersIn, splitText } from '../language/placeholders.ts';
import { placeStep } from '../workflow/parameters.ts';
import type { RunRequest } from '../workflow/state.ts';
import type { Workspace } from './workspace.ts';

export type RecordedFile = NonNullable<RunRequest['parameterFile']>;

/** The path that a workflow names, which is needed before it has any variables. */
export function declaredParameterFile({ parameterFile }: WorkflowPlan, workspace: Workspace): string | undefined {
  if (parameterFile === undefined) return undefined;
  const parts = splitText(parameterFile, NO_NAMES).map((part) => {
    if (typeof part === 'string') return part;
    const { kind, name } = part.reference;
    const value =
      kind === 'env' ? workspace.ports.environment(name) : /^PMRootDir$/i.test(name) ? workspace.root : undefined;
    if (value !== undefined) return value;
    throw new BadCall(
      `${part.source} in "parameter_file" has no value.`,
      'Use $PMRootDir, or {env:NAME} with NAME set.',
    );
  });
  return codePath(workspace.root, parts.join(''));
}

export function parameterText(path: string): string {
  try {
    return readText(path, `The parameter file ${relative('.', path)}`);
  } catch (error) {
    throw error instanceof BadCall ? error.of('no_parameter_file') : error;
  }
}

export function readParameterFile(
  path: string,
  { root, secrets }: Workspace,
  text = parameterText(path),
): RecordedFile {
  secrets.watch(text);
  const content = parseParameterFile(text);
  for (const entry of content.sections.flatMap(({ entries }) => entries)) entry.value &&= secrets.mask(entry.value);
  return { path: relative(root, path), content };
}

/** `texts` are the definition's files, in which session parameters are known only by their use. */
export function warnOfSlips(
  { path, content }: RecordedFile,
  plan: WorkflowPlan,
  texts: string[],
  project: Project,
  problems: Problems,
): void {
  const chains = [...tasksWithin(plan.root)];
  const variables = [plan.root, ...chains.map((chain) => chain.at(-1))].flatMap((task) => task?.graph?.variables ?? []);
  const used = texts
    .flatMap((text) => placeholdersIn(text, NO_NAMES))
    .filter(({ reference }) => reference.kind === 'parameter');
  const warnings = parameterFileWarnings(content, {
    workflow: plan.name,
    folder: plan.folder,
    otherWorkflows: project.catalog.names(['workflow']).filter((name) => name !== plan.name),
    paths: chains.map((chain) => chain.map(placeStep)),
    names: [
      ...variables.filter(({ name }) => !SYSTEM_VARIABLES.has(name)).map(({ name }) => `$$${name}`),
      ...plan.mappings.variables.map((name) => `$$${name}`),
      '$PMMergeSessParamFile',
      ...SERVICE_VARIABLES.map((name) => `$${name}`),
      ...used.map(({ source }) => source),
    ],
  });
  for (const { line, cause, fix } of warnings) {
    problems.add({ severity: 'warning', at: { file: path, line, column: 1 }, cause, fix });
  }
}
