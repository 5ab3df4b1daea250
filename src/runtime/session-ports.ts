// What a session needs of its run: parameters, and the values that are kept between runs.

import { Failure } from '../common/failure.ts';
import { codePath } from '../connectors/local/project-path.ts';
import { valuesFor } from '../language/parameter-file.ts';
import { isServiceVariable } from '../language/parameters.ts';
import type { Value } from '../language/value.ts';
import { type Attempts, type CommitNote, withValues } from '../mapping/commits/note.ts';
import type { Memory } from '../mapping/surroundings.ts';
import type { SessionPorts, TaskContext } from '../tasks/task.ts';
import type { Node } from '../workflow/node.ts';
import {
  fileValues,
  givenParam,
  givenValue,
  lendFileValues,
  placeStep,
  tasksAbove,
  workflowPlace,
} from '../workflow/parameters.ts';
import type { Scope } from '../workflow/scope.ts';
import type { Checkpoint } from '../workflow/state.ts';
import { assignment } from '../workflow/variables.ts';
import { type RecordedFile, readParameterFile } from './parameter-files.ts';
import type { Workspace } from './workspace.ts';

type FileValues = ReturnType<typeof valuesFor>;

/** What a session keeps between attempts: its parameter file, if it has one, and how far it came in committing. */
type Kept = Partial<RecordedFile> & Checkpoint & { commit?: CommitNote };

const fileIn = (kept: unknown): RecordedFile | undefined =>
  (kept as Kept)?.content ? (kept as RecordedFile) : undefined;

/** No workflow can have this name, so resetting one's variables leaves the sequences alone. */
export const SEQUENCES = ':sequences';

function takesOwnFile(session: Node): boolean {
  const runs = fileValues(session);
  return !runs || /^true$/i.test(runs.get('$pmmergesessparamfile')?.value ?? '');
}

function valuesIn({ content }: RecordedFile, session: Node): FileValues {
  const place = workflowPlace(session.run.plan, session.run.facts);
  return valuesFor(content, { ...place, path: tasksAbove(session).map((task) => placeStep(task.plan)) });
}

/** A session's own file is read when it first starts, and a later attempt goes by what was read then. */
async function ownFile(
  path: string | undefined,
  { node }: Scope,
  workspace: Workspace,
  context: TaskContext,
): Promise<RecordedFile | undefined> {
  if (path === undefined || !takesOwnFile(node)) return undefined;
  const file = fileIn(context.kept) ?? readParameterFile(codePath(workspace.root, path), workspace);
  await context.keep({ ...(context.kept as Kept), ...file });
  return file;
}

/** Until the session has read its file, a hook takes it as it is. It may be missing, as the hook may write it. */
export function lendParameterFile(hook: Node, session: Node, path: () => string, workspace: Workspace): void {
  if (!takesOwnFile(session)) return;
  let file = fileIn(session.state.checkpoint);
  try {
    file ??= readParameterFile(codePath(workspace.root, path()), workspace);
  } catch (error) {
    // The session reports what is wrong with it, and its failure hook must still run.
    if (!(error instanceof Failure)) throw error;
  }
  if (file) lendFileValues(hook, valuesIn(file, session));
}

/** `passed` holds the keys that `with` sets. A --param for a workflow variable of the same name reaches them through it. */
export function outsideOf(
  scope: Scope,
  workspace: Workspace,
  own: FileValues | undefined,
  passed: string[],
): Omit<SessionPorts, 'memory' | 'files' | 'attempts' | 'checkAssignment'> {
  const { node } = scope;
  const { secrets } = workspace;
  function given(key: string): Value | undefined {
    const isPassedOn = passed.includes(key) && scope.declaration(key.slice(2)) !== undefined;
    const param = isPassedOn ? undefined : givenParam(node.run.facts, key);
    if (param !== undefined) return secrets.reveal(givenValue(param, node, false));
    const line = fileValues(node)?.get(key) ?? own?.get(key);
    if (!line || (line.value === null && !key.includes('$$'))) return undefined;
    const text = line.value?.replace(
      /\$(PM[A-Za-z]+)/g,
      (source, name: string) => (isServiceVariable(name) && own?.get(source.toLowerCase())?.value) || source,
    );
    return secrets.reveal(givenValue(text ?? null, node, true));
  }
  return {
    timeZone: node.run.plan.timeZone,
    given,
    read: (reference) => secrets.reveal(scope.read(reference)),
    reveal: secrets.reveal,
    mask: (text) => secrets.mask(text),
  };
}

function memoryOf(workspace: Workspace, { run, path }: TaskContext): Memory {
  const prefix = `${path.toLowerCase()}.$$`;
  return {
    async readVariables() {
      const saved = Object.entries(await (await workspace.store()).readSaved<Value>(run.workflow));
      return new Map(
        saved
          .filter(([name]) => name.startsWith(prefix))
          .map(([name, value]) => [name.slice(prefix.length), workspace.secrets.reveal(value)]),
      );
    },
    async saveVariables(values) {
      const saved = Array.from(values, ([name, value]) => [prefix + name, workspace.secrets.conceal(value)]);
      await (await workspace.store()).writeSaved(run.workflow, Object.fromEntries(saved));
    },
    async advance(counter, next) {
      const store = await workspace.store();
      for (;;) {
        const saved = (await store.readSaved<string>(SEQUENCES))[counter.toLowerCase()];
        const value = String(next(saved === undefined ? undefined : BigInt(saved)));
        if (await store.swapSaved(SEQUENCES, counter.toLowerCase(), saved, value)) return;
      }
    },
  };
}

function attemptsOf({ secrets }: Workspace, context: TaskContext, file: RecordedFile | undefined): Attempts {
  const earlier = (context.kept as Kept | undefined)?.commit;
  return {
    earlier: earlier && withValues(earlier, secrets.reveal),
    leave({ hadEffect, ...note }) {
      const commit = withValues(note, (value) => secrets.conceal(value));
      return context.keep({ ...file, commit, hadEffect } satisfies Kept);
    },
  };
}

export async function sessionPorts(
  scope: Scope,
  workspace: Workspace,
  context: TaskContext,
  parameterFile: string | undefined,
  passed: string[],
): Promise<SessionPorts> {
  const file = await ownFile(parameterFile, scope, workspace, context);
  const own = file && valuesIn(file, scope.node);
  return {
    ...outsideOf(scope, workspace, own, passed),
    memory: memoryOf(workspace, context),
    attempts: attemptsOf(workspace, context, file),
    checkAssignment: (name, value) => void assignment(scope, name, () => value),
    files: scope.node.run.plan.mappings.files,
  };
}
