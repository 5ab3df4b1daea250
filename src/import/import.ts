// From exports to a project on disk, and a report that claims only what passes validation.
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BadCall } from '../common/failure.ts';
import { readProject } from '../definition/project.ts';
import { PROJECT_FILE, type Sources } from '../definition/sources.ts';
import { components } from '../runtime/components.ts';
import { problemsOf } from '../runtime/serving/definitions.ts';
import { validateFile } from '../runtime/validate.ts';
import { Workspace } from '../runtime/workspace.ts';
import { Draft, type Export, type Imported } from './draft.ts';
import { importers } from './list.ts';
import { type Report, reportOf, reportText } from './report.ts';
import { yamlText } from './yaml-text.ts';

const MOST_BYTES = 500 * 1024 * 1024;
const MOST_ERRORS_TOLD = 10;

export interface ImportCall {
  product: keyof typeof importers;
  files: string[];
  out: string;
  movedPaths: [from: string, to: string][];
  force?: boolean;
}

function readExport(path: string): Export {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new BadCall(`${path} is not a file.`, 'Name each exported file.');
  if (stats.size > MOST_BYTES) throw new BadCall(`${path} is larger than 500 MB.`, 'Export it in parts.');
  return { path, bytes: readFileSync(path) };
}

const textOf = ({ kind, name, body }: Imported): string => yamlText({ [kind]: name, ...body });

/** The mark comes last, so that it moves none of the lines that its reasons name. */
const marked = (text: string, { reasons }: Imported): string =>
  reasons.size > 0 ? text + yamlText({ needs_work: [...reasons] }) : text;

/** An object that does not validate, or that uses one which needs work, needs work too. */
async function judge(objects: Imported[], texts: Map<string, string>): Promise<void> {
  const workspace = new Workspace({ env: '' });
  const sources: Sources = {
    isWhole: true,
    list: () => objects.map(({ file }) => file),
    read: (path) => (texts.has(path) ? { path, text: texts.get(path) ?? '' } : undefined),
  };
  const mark = (object: Imported) => texts.set(object.file, marked(texts.get(object.file) ?? '', object));
  objects.forEach(mark);
  let project: ReturnType<typeof readProject> | undefined;
  for (const kinds of [['mapping', 'flow'], ['task'], ['worklet'], ['workflow']]) {
    const unfinished = new Set(objects.filter(({ reasons }) => reasons.size > 0).map(({ file }) => file));
    const judged = objects.filter(({ kind, reasons }) => kinds.includes(kind) && reasons.size === 0);
    for (const { file: path, reasons } of judged) {
      const problems = await problemsOf(path, (found) => {
        if (!project) {
          project = readProject(sources, undefined, components, found);
          // A file that has been read need not be searched for each name.
          project.catalog.names([]);
        }
        const file = project.catalog.file(path);
        return file && validateFile(file, project, workspace, undefined, found);
      });
      const told = problems
        .filter(({ severity }) => severity === 'error')
        .map(({ at, cause, fix }) =>
          unfinished.has(at.file) ? `It uses ${at.file}, which needs work.` : `${at.file}:${at.line}: ${cause} ${fix}`,
        );
      for (const reason of [...new Set(told)].slice(0, MOST_ERRORS_TOLD)) reasons.add(reason);
    }
    judged.forEach(mark);
    // It has read those files without their marks.
    if (judged.some(({ reasons }) => reasons.size > 0)) project = undefined;
  }
}

export async function importProject({ product, files, out, movedPaths, force }: ImportCall): Promise<Report> {
  const draft = new Draft(movedPaths);
  // In one order, so that the names do not depend on how they were listed.
  await (await importers[product]())([...files].sort().map(readExport), draft);
  if (draft.objects.length === 0) throw new BadCall('Those files hold nothing that can be imported.');
  const connections = Object.fromEntries([...draft.connections].sort(([a], [b]) => (a < b ? -1 : 1)));
  const texts = new Map([[PROJECT_FILE, yamlText({ connections })], ...draft.files]);
  for (const object of draft.objects) texts.set(object.file, textOf(object));
  await judge(draft.objects, texts);

  const report = reportOf(draft, [...texts.values()]);
  texts.set('IMPORT.md', reportText(report));
  const inTheWay = [...texts].find(
    ([path, text]) => existsSync(join(out, path)) && readFileSync(join(out, path), 'utf8') !== text,
  );
  if (inTheWay && !force) {
    throw new BadCall(
      `${join(out, inTheWay[0])} exists, and would change. Nothing was written.`,
      'Choose another --out, or add --force.',
    );
  }
  if (!existsSync(join(out, '.gitignore'))) texts.set('.gitignore', '.millrace/\n.env\n');
  for (const folder of new Set(Array.from(texts.keys(), dirname))) mkdirSync(join(out, folder), { recursive: true });
  for (const [path, text] of texts) writeFileSync(join(out, path), text);
  return report;
}
