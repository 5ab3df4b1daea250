// Shows the first rows of a mapping's step, outside any run.
import { resolve } from 'node:path';
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ResultReceiver } from '../connectors/database.ts';
import { compileProject } from '../definition/compile.ts';
import { Problems } from '../definition/problems.ts';
import { valuesFor } from '../language/parameter-file.ts';
import { checkMapping } from '../mapping/check.ts';
import { readMapping } from '../mapping/definition/read.ts';
import { previewMapping } from '../mapping/preview.ts';
import type { Memory } from '../mapping/surroundings.ts';
import { Machine } from '../workflow/machine.ts';
import { paramKey } from '../workflow/parameters.ts';
import { Binder } from './bind.ts';
import { inventory } from './inventory.ts';
import type { Call } from './load.ts';
import type { Interruptions } from './observer.ts';
import { readParameterFile } from './parameter-files.ts';
import { newRunId } from './run-id.ts';
import { outsideOf, SEQUENCES } from './session-ports.ts';
import { maskedFailure } from './standalone.ts';
import type { Workspace } from './workspace.ts';

export interface PreviewCall extends Pick<Call, 'target' | 'params' | 'paramFile'> {
  step: string;
  rows: number;
  log?(line: string): void;
}

/** A parameter file is read as it would be for the first session that runs the mapping. */
function fileValuesFor(mapping: string, path: string, workspace: Workspace): ReturnType<typeof valuesFor> {
  const [use = ''] =
    inventory(workspace).entries.find(({ kind, name }) => kind === 'mapping' && name === mapping)?.usedBy ?? [];
  const [workflow = '', ...tasks] = use.split('.');
  const steps = tasks.map((name, index) => ({
    kind: index < tasks.length - 1 ? ('worklet' as const) : ('task' as const),
    names: [name],
  }));
  return valuesFor(readParameterFile(resolve(path), workspace).content, { workflow, path: steps });
}

function readOnlyMemory(workspace: Workspace): Memory {
  return {
    readVariables: async () => new Map(),
    saveVariables: async () => {},
    async advance(counter, next) {
      const saved = (await (await workspace.existingStore())?.readSaved<string>(SEQUENCES))?.[counter.toLowerCase()];
      next(saved === undefined ? undefined : BigInt(saved));
    },
  };
}

/** Gives the number of rows that were rejected on the way. */
export async function preview(
  workspace: Workspace,
  call: PreviewCall,
  { stop, abort }: Required<Pick<Interruptions, 'stop' | 'abort'>>,
  receive: ResultReceiver,
): Promise<number> {
  const { target, params, paramFile } = call;
  const { root, secrets, ports } = workspace;
  const problems = new Problems();
  const project = workspace.project(problems);
  const { catalog } = project;
  const file = 'file' in target ? catalog.file(target.file) : catalog.find(['mapping'], target.name, problems);
  const definition = file && catalog.load(file, problems);
  problems.throwErrors();
  const named = 'file' in target ? target.file : target.name;
  if (definition?.kind !== 'mapping')
    throw new BadCall(`There is no mapping "${named}".`, catalog.suggest(['mapping'], named));
  for (const { text } of catalog.all()) secrets.watch(text);
  const mapping = readMapping(definition, catalog, problems);
  await checkMapping(mapping, problems, 'preview');
  const plan = compileProject(project, problems);
  problems.throwErrors();
  const known = [...mapping.declarations.values(), ...plan.root.graph.variables].map(({ name }) => name);
  for (const [name] of params) {
    if (!paramKey(name).startsWith('$$') || known.some((each) => paramKey(`$$${each}`) === paramKey(name))) continue;
    throw new BadCall(
      `"${mapping.name}" has no parameter "${name}".`,
      known.length > 0 ? suggest(name, known) : 'Declare it under "parameters".',
    );
  }

  const id = newRunId();
  const machine = new Machine(plan, { id, root, params }, [], ports);
  machine.previewVariables(Date.now(), {});
  const { scope } = machine.task('');
  const { template, connection } = new Binder(() => scope, workspace, plan.connections);
  const outside = outsideOf(
    scope,
    workspace,
    paramFile === undefined ? undefined : fileValuesFor(mapping.name, paramFile, workspace),
    [],
  );
  const log = (line: string): void => call.log?.(secrets.mask(line));
  const work = { root, signal: stop, kill: abort, tag: id, followsCrash: false, log, progress() {} };
  try {
    return await previewMapping(mapping, call, receive, {
      ...work,
      ...outside,
      template,
      connection,
      memory: readOnlyMemory(workspace),
    });
  } catch (error) {
    throw maskedFailure(error, workspace, stop);
  }
}
