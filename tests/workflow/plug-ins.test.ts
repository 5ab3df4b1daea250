// It runs on both hosts. tests/library has the rest.
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test("a plug-in's task works, and its functions steer", async () => {
  const folder = project({
    'millrace.yaml': 'plugins: [own.ts]',
    '.env': 'WORD=a-secret-word',
    'own.ts': `
      import { defineFunction, defineTask, fields, z } from 'millrace';
      const ofText = {summary: 'x', takes: ['string'], gives: 'string'} as const;
      export const twice = defineFunction({...ofText, name: 'TWICE', run(text: string) { return text + text; }});
      export const first = defineFunction({...ofText, name: 'HEAD', run: (text) => text.slice(0, 1)});
      export const say = defineTask({kind: 'say', summary: 'x', options: z.object({word: fields.text}), example: {word: 'a'},
        run({word}, {log, variables, run}) {
          log(word);
          return {outputs: {said: variables.start + run.task, word}, rowsWritten: word.length};
        }});`,
    'w.yaml': `
      workflow: w
      variables: {Start: x, result: ""}
      tasks:
        a: {say: {word: "{secret:WORD}"}}
        b: {after: {a: "head($a.said) = 'x'"}, assign: {result: TWICE($a.said)}}`,
  });
  const { json, output } = await folder.millrace('run', 'w', '--json');
  expect(json(), output).toMatchObject({ variables: { result: 'xaxa' }, tasks: { a: { rowsWritten: 13 } } });
  expect(output).not.toContain('a-secret-word');
});
