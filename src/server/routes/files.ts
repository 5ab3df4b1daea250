// What the designer needs.
import * as z from 'zod';
import { connectionsOf } from '../../definition/project.ts';
import { PROJECT_FILE, type Sources, sourcesOnDisk } from '../../definition/sources.ts';
import { problemsOf } from '../../runtime/serving/definitions.ts';
import { validateFile } from '../../runtime/validate.ts';
import { problem } from '../documents.ts';
import { changeProjectFile, checkedPath, readProjectFile } from '../project-files.ts';
import { route } from '../route.ts';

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
];
