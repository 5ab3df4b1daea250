import * as z from 'zod';
import { route } from '../route.ts';

const task = z.object({ workflow: z.string(), task: z.string(), kind: z.string() });

export const lineageRoutes = [
  route({
    id: 'getLineage',
    method: 'GET',
    path: '/lineage',
    summary: "Each table and file that the workflows' definitions name, with the tasks that write and read it.",
    role: 'viewer',
    answer: z.object({
      tables: z.array(
        z.object({
          id: z.number().meta({ description: 'Its place in this list.' }),
          connection: z.string().nullable().meta({ description: 'Null for a file.' }),
          name: z.string(),
          within: z.string().nullable().meta({ description: 'The workflow or task that fills in its placeholders.' }),
          readBy: z.array(task),
          writtenBy: z.array(
            task.extend({ from: z.array(z.number()).meta({ description: 'The ids of its sources.' }) }),
          ),
        }),
      ),
      unknown: z
        .array(task.extend({ reason: z.string() }))
        .meta({ description: 'Tasks whose tables could not be told.' }),
    }),
    async handle({ service: { workspace, definitions } }) {
      const plans = Array.from(definitions.served.values(), ({ plan }) => plan).filter(
        ({ kind }) => kind === 'workflow',
      );
      return (await import('../../runtime/lineage.ts')).lineageOf(workspace.root, plans);
    },
  }),
];
