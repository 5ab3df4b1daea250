// A project's tests, checked and run.
import { BadCall, Failure, messageOf } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { DefinitionError, type Problem, Problems } from '../definition/problems.ts';
import { descend, entriesOf } from '../definition/yaml-node.ts';
import type { Validation } from '../runtime/validate.ts';
import type { Workspace } from '../runtime/workspace.ts';
import type { Mismatch } from './expect/records.ts';
import { type Act, readTests, type Test, testFiles } from './read.ts';
import { runAct } from './run-act.ts';
import { Stage } from './stage.ts';

const MOST_LOG_LINES = 1000;

export interface Finding {
  at: Problem['at'];
  message: string;
  /** Lines that start with `-` were expected, and those with `+` were found. */
  diff: string[];
}

export interface TestResult {
  name: string;
  file: string;
  /** `error` is a test that could not be run to its end. */
  status: 'passed' | 'failed' | 'error';
  milliseconds: number;
  findings: Finding[];
  log: string[];
  /** Its scratch folder, if that was kept. */
  folder?: string;
}

/** Those of the workspace's target file, or all. */
function readAll(workspace: Workspace, problems: Problems): { files: number; tests: Test[] } {
  const { root, targetFile } = workspace;
  const project = workspace.project(problems);
  const files = targetFile === undefined ? testFiles(project, root) : [project.catalog.file(targetFile) ?? []].flat();
  return { files: files.length, tests: files.flatMap((file) => readTests(file, project, root, problems)) };
}

export function validateTests(workspace: Workspace): Validation {
  const problems = new Problems();
  let files = 0;
  try {
    ({ files } = readAll(workspace, problems));
  } catch (error) {
    if (!(error instanceof DefinitionError)) throw error;
  }
  return { files, problems: problems.list() };
}

/** `choice` narrows them to a folder, or to those whose name has a text or that run a definition of that name. */
export function findTests(workspace: Workspace, choice: { folder: string } | { name?: string }): Test[] {
  const problems = new Problems();
  const { tests } = readAll(workspace, problems);
  problems.throwErrors();
  if (tests.length === 0)
    throw new BadCall(`There are no tests in ${workspace.root}.`, 'Add a file to tests/ that starts "test: its name".');
  const wanted = 'folder' in choice ? choice.folder : (choice.name ?? '');
  const chosen = tests.filter(({ name, node, acts }) =>
    'folder' in choice
      ? wanted === '' || node.file.path.startsWith(`${wanted}/`)
      : name.toLowerCase().includes(wanted.toLowerCase()) || acts.some(({ subject }) => subject.name === wanted),
  );
  if (chosen.length > 0) return chosen;
  throw new BadCall(
    `No test goes by "${wanted}".`,
    suggest(
      wanted,
      tests.map(({ name }) => name),
    ),
  );
}

function findingOf({ path, says, diff = [] }: Mismatch, { node }: Act, stage: Stage): Finding {
  const holder = descend(node, ['expect', ...path.slice(0, -1)]);
  const at = entriesOf(holder).get(String(path.at(-1)))?.key ?? descend(node, ['expect', ...path]);
  const name = path.map((step) => (typeof step === 'number' ? `[${step + 1}]` : `.${step}`)).join('');
  return {
    at: new Problems().position(at),
    message: stage.shown(`${name.slice(1)} ${says}`),
    diff: diff.map((line) => stage.shown(line)),
  };
}

export async function runTest(
  workspace: Workspace,
  test: Test,
  keeps: boolean,
  signal: AbortSignal,
): Promise<TestResult> {
  const started = performance.now();
  const result: TestResult = {
    name: test.name,
    file: test.node.file.path,
    status: 'passed',
    milliseconds: 0,
    findings: [],
    log: [],
  };
  let [stage, { node }]: [Stage | undefined, Pick<Act, 'node'>] = [undefined, test];
  const shown = (text: string): string => stage?.shown(text) ?? text;
  try {
    stage = new Stage(workspace, test, signal);
    for (const act of test.acts) {
      node = act.node;
      for (const mismatch of await runAct(stage, act, test.timeLimit, result.log))
        result.findings.push(findingOf(mismatch, act, stage));
      // Later runs would start from the wrong things.
      if (result.findings.length > 0) break;
    }
    if (result.findings.length > 0) result.status = 'failed';
  } catch (error) {
    const message = shown(error instanceof Failure ? error.message : `It could not be run: ${messageOf(error)}`);
    Object.assign(result, { status: 'error', findings: [{ at: new Problems().position(node), message, diff: [] }] });
  } finally {
    await stage?.close(keeps);
  }
  const log = result.log.slice(-MOST_LOG_LINES).map(shown);
  result.findings.sort((a, b) => a.at.line - b.at.line || a.at.column - b.at.column);
  return {
    ...result,
    log,
    milliseconds: Math.round(performance.now() - started),
    folder: keeps ? stage?.root : undefined,
  };
}
