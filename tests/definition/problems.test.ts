import { expect, test } from 'vitest';
import { formatProblem } from '../../src/definition/problems.ts';
import { validate } from '../../src/runtime/validate.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { project } from '../support/project.ts';

async function problemsOf(yaml, files = {}) {
  const { root } = project({ 'wf.yaml': yaml, ...files });
  return (await validate(new Workspace({ project: root }), undefined, undefined)).problems.map(formatProblem);
}

const withTasks = (lines) => `workflow: wf\ntasks:\n${lines.map((line) => `  ${line}\n`).join('')}`;

// biome-ignore format: a table
test.each([
  ['an unknown key', ['a: {command: x, timout: 1s}'], /^wf\.yaml:3:19: .*"timout".*Did you mean "timeout"/s],
  ['an unknown kind', ['a: {comand: x}'], /^wf\.yaml:3:7: .*Did you mean "command"/s],
  ['an unknown option', ['a: {command: {run: x, cdw: y}}'], /^wf\.yaml:3:25: .*Did you mean "cwd"/s],
  ['two kinds', ['a: {command: x, timer: 1s}'], /^wf\.yaml:3:\d+: .*command.*timer/s],
  ['a link to an unknown task', ['orders: {command: x}', 'b: {after: [ordrs], command: x}'], /^wf\.yaml:4:15: .*Did you mean "orders"/s],
  ['a cycle', ['a: {after: b, command: x}', 'b: {after: a, command: x}'], /^wf\.yaml:\d:\d+: .*cycle/s],
  ['a repeated task', ['a: {command: x}', 'a: {command: y}'], /^wf\.yaml:4:3: /],
  ['an unquoted placeholder', ['a:', '  command: {pipeline:runid}'], /^wf\.yaml:4:14: .*map.*quote/is],
  ['a name that nothing can set', ['a: {command: "echo {pipeline:nowhere}"}'], /^wf\.yaml:3:\d+: .*"nowhere"/s],
  ['a placeholder in arithmetic', ['a: {command: "echo $(({pipeline:runid}))"}'], /^wf\.yaml:3:\d+: .*evaluate/s],
  ['a duration with no unit', ['a: {command: x, timeout: 30}'], /^wf\.yaml:3:28: .*30s/s],
  ['a wrong word', ['a: {command: x, on_error: contine}'], /^wf\.yaml:3:29: .*Did you mean "continue"/s],
  ['a broken expression', ['a: {decision: "1 +"}'], /^wf\.yaml:3:\d+: /],
  ['a condition that is text', ['a: {command: x}', 'b: {after: {a: $a.ErrorMsg}, command: x}'], /^wf\.yaml:4:18: /],
  ['a status compared with a date', ['a: {command: x}', 'b: {after: {a: $a.Status = SYSDATE}, command: x}'], /^wf\.yaml:4:28: .*number with a date/],
  ['a mistyped status', ['a: {command: x}', 'b: {after: {a: $a.Status = SUCEEDED}, command: x}'], /Did you mean "?SUCCEEDED/],
  ['a condition on an unknown task', ['load: {command: x}', 'b: {after: {load: $lod.Status = FAILED}, command: x}'], /Did you mean "load"/],
  ['setting a system variable', ['a: {assign: {runid: 1}}'], /^wf\.yaml:3:\d+: .*system variable/s],
  ['an unknown reusable task', ['a: {use: gone}'], /^wf\.yaml:3:12: .*"gone"/s],
  ['an unknown worklet', ['a: {worklet: gone}'], /^wf\.yaml:3:16: .*"gone"/s],
  ['an event that nothing raises', ['a: {wait: {event: go}}'], /^wf\.yaml:3:\d+: .*"go"/s],
  ['a reader beside an assignment', ['a: {assign: {n: 1}}', 'b: {command: "echo {pipeline:n}"}'], /^wf\.yaml:4:\d+: .*"n"/s],
  ['broken YAML', ['a: {command: x'], /^wf\.yaml:\d:\d+: /],
  ['a tab', ['a:', '\tcommand: x'], /^wf\.yaml:4:\d+: .*tab/is],
])('%s', async (_, tasks, message) => {
  expect(await problemsOf(withTasks(tasks))).toEqual([expect.stringMatching(message)]);
});

test('every problem is reported at once, in order', async () => {
  const tasks = [
    'a: {command: x, retyr: 2}',
    'b: {after: z, timer: soon}',
    'c: {after: c, command: x}',
    'd: {decision: $$nothing}',
  ];
  const lines = (await problemsOf(`${withTasks(tasks)}overlap: never\n`)).map((problem) => problem.split(':')[1]);
  expect(lines).toEqual(['3', '4', '4', '5', '6', '7']);
});

test('a problem in a reusable task is placed in its own file', async () => {
  const problems = await problemsOf(withTasks(['a: {use: t}']), {
    'tasks/t.yaml': 'task: t\ncommand: x\nretry: often',
  });
  expect(problems).toEqual([expect.stringMatching(/^tasks\/t\.yaml:3:8: /)]);
});

test('a worklet that holds itself is refused', async () => {
  const files = { 'worklets/w.yaml': 'worklet: w\ntasks: {again: {worklet: w}}' };
  expect((await problemsOf(withTasks(['a: {worklet: w}']), files)).join()).toMatch(/worklets\/w\.yaml:2:\d+: .*cycle/s);
});

test('an event orders a reader after an assignment', async () => {
  const tasks = [
    'a: {assign: {n: 1}}',
    'r: {after: a, raise: go}',
    'w: {wait: {event: go}}',
    'b: {after: w, decision: $$n > 0}',
  ];
  expect(await problemsOf(withTasks(tasks))).toEqual([]);
});

test("Notepad's file, with anchors and merges, is read", async () => {
  const yaml = withTasks(['a: &base {command: x, retry: 2}', 'b: {<<: *base, after: a}']);
  expect(await problemsOf(`\ufeff${yaml.replaceAll('\n', '\r\n')}`)).toEqual([]);
});

test.each([
  [
    'aliases that multiply',
    Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join('\n'),
  ],
  ['deep nesting', `a1: ${'['.repeat(50_000)}${']'.repeat(50_000)}`],
])('%s are refused', async (_, yaml) => {
  expect(await problemsOf(`workflow: wf\na0: &a0 [x]\n${yaml}`)).toEqual([
    expect.stringMatching(/^wf\.yaml:\d+:\d+: /),
  ]);
});
