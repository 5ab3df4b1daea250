// Plays each page's examples as a reader would. docs/architecture.md has the rules for writing them.
import { execFile } from 'node:child_process';
import { chmodSync, cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { commands } from '../../src/cli/commands/list.ts';
import { withServerOption } from '../../src/cli/commands/serve.ts';
import { formatProblem } from '../../src/definition/problems.ts';
import { processors } from '../../src/flow/processors/list.ts';
import { services } from '../../src/flow/services/list.ts';
import { components } from '../../src/runtime/components.ts';
import { validate } from '../../src/runtime/validate.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { project, repository } from '../support/project.ts';
import { pages } from './pages.ts';

/** A block is a whole file if it starts with a kind, or with a comment that gives its path. */
function withFile(block) {
  const [, kind, name] = /^(workflow|worklet|task|mapping|flow|test): (\w[\w ]*)\n/.exec(block.body) ?? [];
  const path = kind ? `${kind}s/${name}.yaml` : /^(?:#|\/\/) (millrace\.yaml|\S+\.ts)\n/.exec(block.body)?.[1];
  return /^(yaml|ts)\b/.test(block.info) ? { ...block, kind, name, path } : block;
}

const written = pages
  .filter(({ isGenerated }) => !isGenerated)
  .map((page) => ({ ...page, blocks: page.blocks.map(withFile) }));

const saving = ({ path, body }) => `mkdir -p ${dirname(path)}\ncat > '${path}' <<'SAVED'\n${body}SAVED`;

/** Runs the definitions that the page's own commands, tests and sessions do not. */
function remainingRuns(blocks) {
  const isUsed = (name) =>
    blocks.some(({ body }) =>
      new RegExp(`(run:?|session:|mapping:) ${name}\\b`).test(body.replace(/^mapping: .*/, '')),
    );
  const runs = blocks.flatMap(({ info, kind, name }) => {
    if (info !== 'yaml' || !['workflow', 'flow', 'mapping'].includes(kind) || isUsed(name)) return [];
    if (kind !== 'mapping') return `millrace run ${name}`;
    const session = { path: `tasks/s_${name}.yaml`, body: `task: s_${name}\nsession: ${name}\n` };
    return [saving(session), `millrace run s_${name}`];
  });
  return blocks.some(({ kind }) => kind === 'test') ? [...runs, 'millrace test'] : runs;
}

let starter: Record<string, string> | undefined;

/** What "millrace init" makes, but for its test, which a page's own millrace.yaml could break. */
async function starterFiles() {
  if (starter) return starter;
  const { millrace, read } = project();
  await millrace('init');
  starter = Object.fromEntries(
    ['millrace.yaml', 'workflows/hello.yaml', 'data/cities.csv'].map((name) => [name, read(name)]),
  );
  return starter;
}

test.each(written)('every YAML block in $name is a whole file', ({ blocks }) => {
  expect(blocks.filter(({ info, path }) => info.startsWith('yaml') && !path)).toEqual([]);
});

// Plug-ins would stay loaded in this process. Their page has tests, which validate what they run.
test.each(written.filter(({ blocks, text }) => blocks.some(({ path }) => path) && !text.includes('\nplugins:')))(
  'the definitions in $name are valid',
  async ({ blocks }) => {
    const own = blocks.filter(({ path }) => path === 'millrace.yaml').map(({ body }) => body);
    const files = Object.fromEntries(blocks.flatMap(({ path, body }) => (path ? [[path, body]] : [])));
    for (const settings of own.length > 0 ? own : [(await starterFiles())['millrace.yaml']]) {
      const { root } = project({ ...files, 'millrace.yaml': settings });
      const { problems } = await validate(new Workspace({ project: root }), undefined, undefined);
      expect(problems.map(formatProblem)).toEqual([]);
    }
  },
);

const isPlayed = ({ blocks }) => blocks.some(({ info }) => info === 'sh run') || remainingRuns(blocks).length > 0;

test.each(written.filter(isPlayed))(
  'the examples in $name do what it says',
  async ({ blocks }) => {
    const makesItsOwn = blocks.some(({ info, body }) => info === 'sh run' && body.includes('&& cd '));
    const folder = project(makesItsOwn ? {} : await starterFiles());
    const tools = project({
      millrace: `#!/bin/sh\nexec "${process.execPath}" "${repository}/bin/millrace.cjs" "$@"\n`,
    });
    chmodSync(tools.path('millrace'), 0o755);
    if (makesItsOwn) cpSync(join(repository, 'examples'), folder.path('examples'), { recursive: true });
    const script = blocks.flatMap((block) => (block.info === 'sh run' ? block.body : block.path ? saving(block) : []));
    const { stdout } = await promisify(execFile)(
      'sh',
      ['-ec', ['exec 2>&1', ...script, ...remainingRuns(blocks)].join('\n')],
      {
        cwd: folder.root,
        env: { ...process.env, PATH: `${tools.root}:${process.env.PATH}` },
      },
    ).catch((error) => expect.fail(error.stdout));
    for (const { body } of blocks.filter(({ info }) => info === 'text')) {
      for (const line of body.trimEnd().split('\n')) expect(stdout).toContain(line);
    }
  },
  120_000,
);

test.each(pages)('the commands and options that $name mentions exist', ({ text }) => {
  const known = commands().map(withServerOption);
  const calls = text.matchAll(/(?:^|`|&& |\|\| )millrace ([a-z]+)(?: ([a-z]+))?([^`#\n|]*)/gm);
  const unknown = [...calls].filter(([, name, next, rest]) => {
    const outer = known.find((command) => command.name() === name);
    const command = outer?.commands.find((inner) => inner.name() === next) ?? outer;
    const flags = rest.match(/(?<= )--[a-z-]+/g) ?? [];
    return !command || flags.some((flag) => !command.options.some(({ long }) => long === flag));
  });
  expect(unknown.map(([call]) => call)).toEqual([]);
});

test.each([...components.tasks, ...processors, ...services])(
  'the example of $kind fits its options',
  ({ options, example }) => {
    expect(options.safeParse(example).error).toBeUndefined();
  },
);
