// Puts a test's files in its folder.
import { cpSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dataPath } from '../connectors/local/project-path.ts';
import type { GivenFile } from './schema.ts';
import type { Stage } from './stage.ts';

const USUAL_AGE = 3_600_000;

function writeFile(stage: Stage, written: string, { text = '', from, age = USUAL_AGE }: GivenFile): void {
  const path = dataPath(stage.root, written);
  mkdirSync(written.endsWith('/') ? path : dirname(path), { recursive: true });
  // A link would lead back to the real file.
  if (from !== undefined) cpSync(stage.inProject(from), path, { recursive: true, dereference: true });
  else if (!written.endsWith('/')) writeFileSync(path, text);
  const inside = statSync(path).isDirectory() && from !== undefined ? readdirSync(path, { recursive: true }) : [];
  const changed = new Date(stage.clock.now - age);
  for (const name of ['', ...inside]) utimesSync(join(path, String(name)), changed, changed);
}

export function writeFiles(stage: Stage, files: Record<string, GivenFile> = {}): void {
  const { clock } = stage;
  for (const [path, file] of Object.entries(files)) {
    if (file.after === undefined) writeFile(stage, path, file);
    else clock.setAlarm(clock.now + file.after, () => writeFile(stage, path, { age: 0, ...file }));
  }
}
