import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { counted } from '../common/count.ts';
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { formatProblem, Problems } from '../definition/problems.ts';
import { TESTS_FOLDER } from '../definition/sources.ts';
import type { Value } from '../language/value.ts';
import { type InventoryEntry, inventory, outline } from '../runtime/inventory.ts';
import { type Validation, validate as validateProject } from '../runtime/validate.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import { plainValue } from '../workflow/document.ts';
import { print, printJson, table, write } from './output.ts';
import { targetOf, withWorkspace } from './workspace.ts';

export interface InspectOptions extends WorkspaceOptions {
  json?: boolean;
  paramFile?: string;
  reset?: boolean;
  connect?: boolean;
}

async function validateWithTests(workspace: Workspace, target?: string, paramFile?: string): Promise<Validation> {
  const name = workspace.targetIsFolder ? undefined : target;
  const tests = async (): Promise<Validation> => (await import('../testing/suite.ts')).validateTests(workspace);
  if (workspace.targetFile?.startsWith(`${TESTS_FOLDER}/`)) return tests();
  const own = await validateProject(workspace, name, paramFile);
  // A broken definition would only give its tests errors of their own.
  const isSound = !own.problems.some(({ severity }) => severity === 'error');
  if (name !== undefined || !isSound || !existsSync(join(workspace.root, TESTS_FOLDER))) return own;
  const { files, problems } = await tests();
  return { files: own.files + files, problems: [...own.problems, ...problems] };
}

export async function validate(targets: string[], options: InspectOptions): Promise<void> {
  const results = [];
  for (const target of targets.length > 0 ? targets : [undefined]) {
    results.push(
      await withWorkspace({ ...options, isOffline: !options.connect }, target, async (workspace) => {
        const { files, problems } = await validateWithTests(workspace, target, options.paramFile);
        if (options.connect && !problems.some(({ severity }) => severity === 'error')) {
          const { checkConnections } = await import('./connection-checks.ts');
          problems.push(...(await checkConnections(workspace, workspace.targetIsFolder ? undefined : target)));
        }
        const fromHere = (file: string): string => relative('.', join(workspace.root, file));
        return {
          files,
          problems: problems.map((problem) => ({ ...problem, at: { ...problem.at, file: fromHere(problem.at.file) } })),
        };
      }),
    );
  }
  const problems = results.flatMap((result) => result.problems);
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const files = results.reduce((sum, result) => sum + result.files, 0);
  if (errors > 0) process.exitCode = 2;
  if (options.json) return printJson({ valid: errors === 0, problems });
  for (const problem of problems) write(process.stderr, `${formatProblem(problem)}\n`);
  const warnings = problems.length > errors ? `, ${counted(problems.length - errors, 'warning')}` : '';
  print(
    errors > 0
      ? `${counted(errors, 'error')}${warnings}.`
      : `Checked ${counted(files, 'definition')}: valid${warnings}.`,
  );
}

const HEADINGS = {
  workflow: 'Workflows',
  worklet: 'Worklets',
  task: 'Reusable tasks',
  mapping: 'Mappings',
  flow: 'Flows',
};

export function printInventory(entries: (Omit<InventoryEntry, 'kind'> & { kind: string })[]): void {
  const sections = Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const ofKind = entries.filter((entry) => entry.kind === kind);
    const rows = table(
      ofKind.map(({ name, file, description }) => [`  ${name}`, file, description?.split('\n')[0] ?? '']),
    );
    const lines = ofKind.flatMap(({ usedBy }, index) => {
      const use =
        usedBy.length > 0 ? [`    used by ${usedBy.join(', ')}`] : /^(work)?flow$/.test(kind) ? [] : ['    not used'];
      return [rows[index], ...use];
    });
    return lines.length > 0 ? [[heading, ...lines].join('\n')] : [];
  });
  print(sections.join('\n\n') || 'There are no definitions here. Start a project with "millrace init".');
}

export function list(options: InspectOptions): Promise<void> {
  return withWorkspace(options, undefined, (workspace) => {
    const { entries, unreadable } = inventory(workspace);
    for (const file of unreadable) write(process.stderr, `${file} cannot be read. "millrace validate" says why.\n`);
    if (options.json) return printJson(entries);
    printInventory(entries);
  });
}

export function variables(target: string, names: string[], options: InspectOptions): Promise<void> {
  return withWorkspace(options, target, async (workspace) => {
    const { name: workflow } = outline(workspace, targetOf(workspace, target));
    const store = await workspace.existingStore();
    const saved = (await store?.readSaved<Value>(workflow)) ?? {};
    const keys = names.map((name) => name.replace(/^\$\$/, '').toLowerCase());
    const unknown = keys.find((key) => !Object.hasOwn(saved, key));
    if (unknown)
      throw new BadCall(`"${workflow}" has no saved value "${unknown}".`, suggest(unknown, Object.keys(saved)));
    const chosen = Object.entries(saved).filter(([key]) => keys.length === 0 || keys.includes(key));
    if (options.reset) await store?.resetSaved(workflow, keys);

    if (options.json) printJson(Object.fromEntries(chosen.map(([key, value]) => [key, plainValue(value)])));
    else if (chosen.length === 0) print(`"${workflow}" has no saved values.`);
    else print(...table(chosen.map(([key, { text }]) => [key, text ?? 'NULL', options.reset ? 'reset' : ''])));
  });
}

export async function schema(): Promise<void> {
  // The project's plug-ins add their kinds.
  await withWorkspace({ env: '' }, undefined, (workspace) => workspace.project(new Problems()));
  printJson((await import('./project-schema.ts')).projectSchema());
}
