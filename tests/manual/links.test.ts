import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { anchorOf } from '../../scripts/reference/markdown.ts';
import { repository } from '../support/project.ts';
import { pages } from './pages.ts';

const anchorsIn = (text) => Array.from(text.matchAll(/^#+ (.*)/gm), ([, heading]) => anchorOf(heading));

test.each(pages)('the links in $name lead somewhere', ({ name, text }) => {
  const broken = [...text.matchAll(/\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)/g)].filter(([, target, anchor]) => {
    const path = target ? join(repository, dirname(name), target) : join(repository, name);
    return !existsSync(path) || (anchor && !anchorsIn(readFileSync(path, 'utf8')).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  const [readme] = pages;
  const unlisted = pages.filter(({ name }) => name.startsWith('docs/') && !readme.text.includes(`](${name})`));
  expect(unlisted.map(({ name }) => name)).toEqual([]);
});
