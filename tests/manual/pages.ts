import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from '../support/project.ts';

const names = readdirSync(join(repository, 'docs'), { recursive: true }).map((name) => `docs/${name}`);

export const pages = ['README.md', 'CHANGELOG.md', ...names.filter((name) => name.endsWith('.md'))].map((name) => {
  const text = readFileSync(join(repository, name), 'utf8');
  const blocks = Array.from(text.matchAll(/^```(.*)\n([\s\S]*?)^```/gm), ([, info, body]) => ({ info, body }));
  return { name, text, blocks, isGenerated: name.startsWith('docs/reference/') };
});
