// The manual's examples and links, and the example in each declaration.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { formatProblem } from '../../src/definition/problems.ts';
import { components } from '../../src/runtime/components.ts';
import { validate } from '../../src/runtime/validate.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { project, repository } from '../support/project.ts';

const pages = ['README.md', ...readdirSync(join(repository, 'docs')).map((name) => `docs/${name}`)]
  .filter((name) => name.endsWith('.md'))
  .map((name) => [name, readFileSync(join(repository, name), 'utf8')]);

/** A page's whole files: the blocks that start with a kind, or with a comment that names millrace.yaml. */
function definitionsIn(text) {
  const blocks = text.matchAll(
    /^```yaml\n((?:# (millrace)\.yaml|(workflow|worklet|task|mapping|flow|test): (\w[\w ]*))\n.*?)^```/gms,
  );
  return Array.from(blocks, ([, yaml, own, kind, name]) => [own ? 'millrace.yaml' : `${kind}s/${name}.yaml`, yaml]);
}

test.each(pages.filter(([, text]) => definitionsIn(text).length > 0))(
  'the definitions in %s are valid',
  async (_, text) => {
    const { root } = project(Object.fromEntries(definitionsIn(text)));
    const { problems } = await validate(new Workspace({ project: root }), undefined, undefined);
    expect(problems.filter(({ severity }) => severity === 'error').map(formatProblem)).toEqual([]);
  },
);

test.each(pages.filter(([, text]) => /^```yaml\ntest: /m.test(text)))('the tests in %s pass', async (_, text) => {
  const { code, output } = await project(Object.fromEntries(definitionsIn(text))).millrace('test');
  expect(output).toMatch(/^\d+ tests? passed\.$/m);
  expect(code).toBe(0);
});

test.each(pages)('the links in %s lead somewhere', (name, text) => {
  const targets = Array.from(text.matchAll(/\]\((?!https?:)([\w./-]+)(?:#[\w-]*)?\)/g), ([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(repository, dirname(name), target)))).toEqual([]);
});

test.each(components.tasks)('the example of $kind fits its options', ({ options, example }) => {
  expect(options.safeParse(example).error).toBeUndefined();
});
