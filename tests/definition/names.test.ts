import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test('a name is found however its file spells it, beside files that only mention it', async () => {
  const body = 'command: "true"';
  const made = project({
    'millrace.yaml': '{}',
    'tasks/a.yaml': `# b\n\ntask: "a" # c\n${body}`,
    'tasks/b.yaml': `description: a\ntask: b\n${body}`,
    'tasks/c.yaml': `{"task": "c d", ${body}}`,
    'tasks/e.yaml': `task: &name été\n${body}`,
    'workflows/w.yaml': 'workflow: w\ntasks: {a: {use: a}, b: {use: b}, c: {use: c d}, e: {use: été}}',
  });
  const result = await made.millrace('validate', 'w');
  expect(result.code, result.output).toBe(0);
});
