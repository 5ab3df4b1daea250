// The manual's examples and links, and the example in each declaration.
import { execFile } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { formatProblem } from '../../src/definition/problems.ts';
import { components } from '../../src/runtime/components.ts';
import { validate } from '../../src/runtime/validate.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { project, repository } from '../support/project.ts';

const pages = ['README.md', ...readdirSync(join(repository, 'docs')).map((name) => `docs/${name}`)]
  .filter((name) => name.endsWith('.md'))
  .map((name) => [name, readFileSync(join(repository, name), 'utf8')]);

const blocksIn = (text) =>
  Array.from(text.matchAll(/^```(.*)\n([\s\S]*?)^```/gm), ([, info, body]) => ({ info, body }));

/** A block is a whole file if it starts with a kind, or with a comment that names millrace.yaml or a plug-in. */
function fileOf({ info, body }) {
  const [, kind, name] = /^(workflow|worklet|task|mapping|flow|test): (\w[\w ]*)\n/.exec(body) ?? [];
  const path = kind ? `${kind}s/${name}.yaml` : /^(?:#|\/\/) (millrace\.yaml|plugins\/\S+)\n/.exec(body)?.[1];
  return path && /^(yaml|ts)$/.test(info) ? [[path, body]] : [];
}

const filesIn = (text) => Object.fromEntries(blocksIn(text).flatMap(fileOf));
const hasCommands = ([, text]) => text.includes('```sh run');
const hasTests = ([, text]) => text.includes('```yaml\ntest: ');

test.each(pages.filter((page) => Object.keys(filesIn(page[1])).length > 0 && !hasTests(page)))(
  'the definitions in %s are valid',
  async (_, text) => {
    const { root } = project(filesIn(text));
    const { problems } = await validate(new Workspace({ project: root }), undefined, undefined);
    expect(problems.filter(({ severity }) => severity === 'error').map(formatProblem)).toEqual([]);
  },
);

test.each(pages.filter((page) => hasTests(page) && !hasCommands(page)))('the tests in %s pass', async (_, text) => {
  const { millrace } = project(filesIn(text));
  expect((await millrace('validate')).stderr).toBe('');
  expect((await millrace('test')).output).toMatch(/^\d+ tests? passed\.$/m);
});

// A page's `sh run` blocks are one script, which saves its files on the way. A `text` block holds lines that it prints.
test.each(pages.filter(hasCommands))(
  'the commands in %s do what it says',
  async (_, text) => {
    const folder = project();
    mkdirSync(folder.path('bin'));
    folder.write('bin/millrace', `#!/bin/sh\nexec "${process.execPath}" "${repository}/bin/millrace.cjs" "$@"\n`);
    chmodSync(folder.path('bin/millrace'), 0o755);
    cpSync(join(repository, 'examples'), folder.path('examples'), { recursive: true });
    const blocks = blocksIn(text);
    const played = blocks.slice(0, blocks.findLastIndex(({ info }) => info === 'sh run') + 2);
    const script = played.flatMap((block) =>
      block.info === 'sh run'
        ? block.body
        : fileOf(block).map(([path, body]) => `mkdir -p ${dirname(path)}\ncat > ${path} <<'SAVED'\n${body}SAVED`),
    );
    const env = { ...process.env, PATH: `${folder.path('bin')}:${process.env.PATH}` };
    const { stdout } = await promisify(execFile)('sh', ['-ec', `exec 2>&1\n${script.join('\n')}`], {
      cwd: folder.root,
      env,
    }).catch((error) => expect.fail(error.stdout));
    for (const { body } of played.filter(({ info }) => info === 'text')) {
      for (const line of body.trimEnd().split('\n')) expect(stdout).toContain(line);
    }
  },
  120_000,
);

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
const anchorsIn = (text) => Array.from(text.matchAll(/^#+ (.*)/gm), ([, heading]) => anchorOf(heading));

test.each(pages)('the links in %s lead somewhere', (name, text) => {
  const broken = [...text.matchAll(/\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)/g)].filter(([, target, anchor]) => {
    const path = target ? join(repository, dirname(name), target) : join(repository, name);
    return !existsSync(path) || (anchor && !anchorsIn(readFileSync(path, 'utf8')).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  const [[, readme], ...others] = pages;
  expect(others.map(([name]) => name).filter((name) => !readme.includes(`](${name}) |`))).toEqual([]);
});

test.each(components.tasks)('the example of $kind fits its options', ({ options, example }) => {
  expect(options.safeParse(example).error).toBeUndefined();
});
