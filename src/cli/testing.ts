import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { counted } from '../common/count.ts';
import { formatDuration } from '../common/duration.ts';
import { Failure, messageOf } from '../common/failure.ts';
import { Workspace, type WorkspaceOptions } from '../runtime/workspace.ts';
import type { Test } from '../testing/read.ts';
import { findingLines, junit } from '../testing/report.ts';
import { findTests, runTest, type TestResult } from '../testing/suite.ts';
import { coloured, exitOnceWritten, printJson, type Stream, write } from './output.ts';
import { withInterruptions } from './signals.ts';

const LOG_LINES_SHOWN = 15;

export interface TestOptions extends WorkspaceOptions {
  junit?: string;
  json?: boolean;
  keep?: boolean;
}

function chosen(targets: string[], options: TestOptions): [Workspace, Test][] {
  const found = (targets.length > 0 ? targets : [undefined]).flatMap((target) => {
    const workspace = new Workspace(options, target);
    const folder = relative(workspace.root, resolve(options.project ?? '.', target ?? '.')).replaceAll(sep, '/');
    const choice = workspace.targetIsFolder ? { folder } : { name: workspace.targetFile ? undefined : target };
    return findTests(workspace, choice).map((each): [Workspace, Test] => [workspace, each]);
  });
  return [
    ...new Map(found.map((pair) => [`${pair[0].root} ${pair[1].node.file.path} ${pair[1].name}`, pair])).values(),
  ];
}

function describe(stream: Stream, { name, status, milliseconds, findings, log, folder }: TestResult): string {
  const paint = (line: string): string =>
    /^ {2}[-+] /.test(line) ? coloured(stream, line[2] === '-' ? 'SUCCEEDED' : 'FAILED', line) : line;
  const hasDiff = findings.some(({ diff }) => diff.length > 0);
  const tail = status === 'passed' ? [] : log.slice(-LOG_LINES_SHOWN);
  const details = [
    ...findings.flatMap(findingLines),
    ...(hasDiff ? ['(- expected, + found)'] : []),
    ...(tail.length > 0 ? ['The end of its log:', ...tail.map((line) => `  ${line}`)] : []),
    ...(folder ? [`Its files are in ${folder}`] : []),
  ].flatMap((text) => text.replace(/[^\P{Cc}\n\t]/gu, '\uFFFD').split('\n'));
  const verdict = coloured(
    stream,
    status === 'passed' ? 'SUCCEEDED' : 'FAILED',
    status === 'passed' ? 'ok    ' : status.toUpperCase().padEnd(6),
  );
  return [
    `${verdict} ${name} (${formatDuration(milliseconds)})`,
    ...details.map((line) => `       ${paint(line)}`),
    '',
  ].join('\n');
}

function writeReport(path: string, results: TestResult[]): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, junit(results));
  } catch (error) {
    throw new Failure(`The report cannot be written: ${messageOf(error)}.`, 'Check the path after --junit.');
  }
}

export async function test(targets: string[], options: TestOptions): Promise<void> {
  const tests = chosen(targets, options);
  const stream = options.json ? process.stderr : process.stdout;
  // A script's console.log must not spoil the document.
  if (options.json) console.log = console.info = console.debug = console.error;
  const results: TestResult[] = [];
  await withInterruptions(async ({ stop }) => {
    for (const [workspace, each] of tests) {
      const { file, findings, ...rest } = await runTest(workspace, each, options.keep === true, stop);
      if (stop.aborted) return;
      const fromHere = (path: string): string => relative('.', join(workspace.root, path));
      const located = findings.map((finding) => ({
        ...finding,
        at: { ...finding.at, file: fromHere(finding.at.file) },
      }));
      const result = { ...rest, file: fromHere(file), findings: located };
      results.push(result);
      write(stream, describe(stream, result));
    }
  });
  const passed = results.filter(({ status }) => status === 'passed').length;
  const [failed, skipped] = [results.length - passed, tests.length - results.length];
  write(
    stream,
    `${counted(passed, 'test')} passed${failed ? `, ${failed} failed` : ''}${skipped ? `, ${skipped} not run` : ''}.\n`,
  );
  if (options.junit !== undefined) writeReport(options.junit, results);
  if (options.json) printJson({ passed, failed, tests: results });
  if (passed < tests.length) process.exitCode = 1;
  exitOnceWritten();
}
