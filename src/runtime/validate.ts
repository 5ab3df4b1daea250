import { existsSync } from 'node:fs';
import { BadCall } from '../common/failure.ts';
import { check } from '../definition/check.ts';
import { compile } from '../definition/compile.ts';
import type { WorkflowPlan } from '../definition/plan.ts';
import { DefinitionError, type Problem, Problems, type SourceFile } from '../definition/problems.ts';
import { connectionsOf, type Project, readProject } from '../definition/project.ts';
import { PROJECT_FILE, sourcesOnDisk } from '../definition/sources.ts';
import { warnOfTriggerCycles } from '../definition/trigger-cycles.ts';
import { child } from '../definition/yaml-node.ts';
import { components } from './components.ts';
import { findDefinition, givenNames } from './load.ts';
import { declaredParameterFile, readParameterFile, warnOfSlips } from './parameter-files.ts';
import type { Workspace } from './workspace.ts';

export interface Validation {
  files: number;
  problems: Problem[];
}

/** Checks one definition, or with no `name` and no target file the whole project. */
export async function validate(
  workspace: Workspace,
  name: string | undefined,
  paramFile: string | undefined,
): Promise<Validation> {
  const problems = new Problems();
  let files: SourceFile[] = [];
  try {
    const project = workspace.project(problems);
    const file = workspace.targetFile === PROJECT_FILE ? undefined : workspace.targetFile;
    const target = file !== undefined ? { file } : name !== undefined ? { name } : undefined;
    files = target ? [findDefinition(project, target, problems).node.file] : project.catalog.all();
    if (files.length === 0 && !project.file) {
      throw new BadCall(`There are no definitions in ${workspace.root}.`, 'Start a project with "millrace init".');
    }
    connectionsOf(project, undefined, problems);
    for (const environment of workspace.environment === undefined ? project.environments : []) {
      connectionsOf(readProject(sourcesOnDisk(workspace.root), environment, components, problems), undefined, problems);
    }
    for (const each of files) await validateFile(each, project, workspace, paramFile, problems);
  } catch (error) {
    if (!(error instanceof DefinitionError)) throw error;
  }
  return { files: files.length, problems: problems.list() };
}

export async function validateFile(
  file: SourceFile,
  project: Project,
  workspace: Workspace,
  paramFile: string | undefined,
  problems: Problems,
): Promise<void> {
  const definition = project.catalog.load(file, problems);
  if (!definition) return;
  if (file.path.includes('/')) project.catalog.find([definition.kind], definition.name, problems);
  if (definition.kind === 'flow') {
    (await import('../flow/definition/read-flow.ts')).readFlow(project, definition, problems);
    return;
  }
  if (definition.kind === 'mapping')
    return (await import('./sessions.ts')).validateMapping(definition, project, problems);
  const compiled = compile(project, definition, problems);
  const { plan, reader } = compiled;
  const sessions = [...reader.tasks.values()].some(({ body }) => body?.spec.mapping)
    ? await import('./sessions.ts')
    : undefined;
  if (definition.kind !== 'workflow') {
    check(compiled, 'any', true, problems);
    await sessions?.checkSessions(compiled, false, problems);
    return;
  }
  warnOfTriggerCycles(definition, project, problems);
  const path = paramFile ?? existingParameterFile(plan, workspace);
  const parameterFile = path === undefined ? undefined : readParameterFile(path, workspace);
  check(compiled, givenNames({ params: [], parameterFile }, plan), true, problems);
  await sessions?.checkSessions(compiled, true, problems);
  if (workspace.temporalAddress || [...reader.tasks.keys()].some(({ runsOn }) => runsOn))
    await (await import('./local-files.ts')).warnOfLocalFiles(compiled, workspace.root, problems);
  if (parameterFile)
    warnOfSlips(
      parameterFile,
      plan,
      Array.from(reader.files, ({ text }) => text),
      project,
      problems,
    );
  else if (plan.parameterFile !== undefined) {
    const at = child(definition.node, 'parameter_file') ?? definition.node;
    problems.warn(at, `The parameter file ${plan.parameterFile} is not here.`, 'A run needs it, or --param-file.');
  }
}

/** It may be made on the machine that runs the workflow. */
function existingParameterFile(plan: WorkflowPlan, workspace: Workspace): string | undefined {
  try {
    const path = declaredParameterFile(plan, workspace);
    return path !== undefined && existsSync(path) ? path : undefined;
  } catch (error) {
    if (error instanceof BadCall) return undefined;
    throw error;
  }
}
