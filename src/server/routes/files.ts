// What the designer needs.
import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { Problems } from '../../definition/problems.ts';
import { connectionsOf } from '../../definition/project.ts';
import { PROJECT_FILE, type Sources, sourcesOnDisk } from '../../definition/sources.ts';
import { problemsOf } from '../../runtime/serving/definitions.ts';
import { validateFile } from '../../runtime/validate.ts';
import { callProgram } from '../call-program.ts';
import { problem } from '../documents.ts';
import { changeProjectFile, checkedPath, readProjectFile } from '../project-files.ts';
import { route } from '../route.ts';
import { outputs } from './components.ts';

const at = z.object({
  path: z.string().meta({ description: "From the project's root, such as workflows/sales.yaml." }),
});
const version = z.string().nullable().meta({ description: 'As it was read. Null for a file that does not exist yet.' });
const file = z.object({ text: z.string(), version });

function withDraft(onDisk: Sources, path: string, text: string): Sources {
  return {
    isWhole: true,
    list: () => [...new Set([...onDisk.list(), path])].filter((each) => each !== PROJECT_FILE),
    read: (wanted) => (wanted === path ? { path, text } : onDisk.read(wanted)),
  };
}

export const fileRoutes = [
  route({
    id: 'readFile',
    method: 'GET',
    path: '/file',
    summary: "A definition file's text.",
    role: 'editor',
    query: at,
    answer: file,
    handle: ({ service, query }) => readProjectFile(service.workspace.root, query.path),
  }),
  route({
    id: 'writeFile',
    method: 'PUT',
    path: '/file',
    summary:
      'Saves a definition file, unless it has changed since it was read. It answers once the server has loaded it.',
    role: 'editor',
    query: at,
    body: file,
    answer: file,
    async handle({ service, query, body }) {
      const saved = changeProjectFile(service.workspace.root, query.path, body.text, body.version);
      await service.definitions.reload();
      return saved;
    },
  }),
  route({
    id: 'deleteFile',
    method: 'DELETE',
    path: '/file',
    summary: 'Deletes a definition file, unless it has changed since it was read.',
    role: 'editor',
    query: at.extend({ version: z.string() }),
    handle({ service, query }) {
      changeProjectFile(service.workspace.root, query.path, undefined, query.version);
      return service.definitions.reload();
    },
  }),
  route({
    id: 'validateFile',
    method: 'POST',
    path: '/validate',
    summary: 'The problems that a file would have with this text. Nothing is saved.',
    role: 'editor',
    isUnaudited: true,
    query: at,
    body: z.strictObject({ text: z.string() }),
    answer: z.object({ problems: z.array(problem) }),
    async handle({ service: { workspace }, query: { path }, body: { text } }) {
      checkedPath(workspace.root, path);
      const problems = await problemsOf(path, async (found) => {
        const project = workspace.project(found, withDraft(sourcesOnDisk(workspace.root), path, text));
        const draft = project.catalog.file(path);
        if (draft && path !== PROJECT_FILE) await validateFile(draft, project, workspace, undefined, found);
        else connectionsOf(project, undefined, found);
      });
      return { problems };
    },
  }),
  route({
    id: 'listOutputs',
    method: 'POST',
    path: '/outputs',
    summary: "The relationships of a flow's processors, or the groups of a mapping's steps, with this text.",
    role: 'editor',
    isUnaudited: true,
    query: at,
    body: z.strictObject({ text: z.string() }),
    answer: z.object({ outputs }),
    async handle({ service: { workspace }, query: { path }, body: { text } }) {
      checkedPath(workspace.root, path);
      const project = workspace.project(new Problems(), withDraft(sourcesOnDisk(workspace.root), path, text));
      const definition = project.catalog.load({ path, text }, new Problems());
      return { outputs: definition ? (await import('../declarations.ts')).outputsOf(project, definition) : [] };
    },
  }),
  route({
    id: 'previewStep',
    method: 'POST',
    path: '/preview',
    summary: 'As "millrace preview --json", for a mapping with this text. Nothing is saved.',
    role: 'editor',
    query: at,
    body: z.strictObject({
      text: z.string(),
      step: z.string(),
      params: z.record(z.string(), z.string()).default({}),
      paramFile: z.string().optional(),
      rows: z.number().int().min(1).max(1000).default(20),
    }),
    answer: z.object({ rows: z.array(z.record(z.string(), z.unknown())) }),
    async handle(exchange) {
      const { root } = exchange.service.workspace;
      const { text, step, params, paramFile, rows } = exchange.body;
      checkedPath(root, exchange.query.path);
      const options = Object.entries(params).map(([name, value]) => `--param=${name}=${value}`);
      if (paramFile) options.push(`--param-file=${paramFile}`);
      // A file's folder decides its project, and a name that starts with a dot is no part of that project.
      const draft = `.preview-${randomUUID()}.yaml`;
      await writeFile(join(root, draft), text, { flag: 'wx', mode: 0o600 });
      try {
        const command = ['preview', '--json', `--rows=${rows}`, ...options];
        return { rows: JSON.parse(await callProgram(exchange, command, [draft, step])) };
      } catch (error) {
        if (error instanceof Error) error.message = error.message.replaceAll(draft, exchange.query.path);
        throw error;
      } finally {
        await rm(join(root, draft), { force: true });
      }
    },
  }),
];
