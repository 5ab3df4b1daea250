import * as z from 'zod';
import { problem, runSummary, status, summaryOf } from '../documents.ts';
import { route } from '../route.ts';
import { workflowSummary, workflowsOf } from './workflows.ts';

const DAY = 86_400_000;
const MOST_COUNTED = 10_000;
const SHOWN = 20;

export const overviewRoutes = [
  route({
    id: 'getOverview',
    method: 'GET',
    path: '/overview',
    summary: 'What is running, has failed in the last day, and is due; and the errors in the files.',
    role: 'viewer',
    answer: z.object({
      project: z.string(),
      environment: z.string().nullable(),
      counts: z
        .partialRecord(status, z.number())
        .meta({ description: 'Unfinished runs, and the others of the last day. Each stops at 10,000.' }),
      running: z.array(runSummary),
      failed: z.array(runSummary),
      due: z.array(workflowSummary),
      problems: z.array(problem),
    }),
    async handle({ service }) {
      const { store, workspace, definitions } = service;
      const filterFor = (wanted: string) => ({
        status: wanted,
        since: /STARTED|SUSPENDED/.test(wanted) ? undefined : Date.now() - DAY,
      });
      const runs = async (...statuses: string[]) =>
        (await Promise.all(statuses.map((each) => store.listRuns({ ...filterFor(each), limit: SHOWN }))))
          .flat()
          .map(summaryOf);
      const counts = Object.fromEntries(
        await Promise.all(
          status.options.map(async (each) => [
            each,
            await store.countRuns({ ...filterFor(each), limit: MOST_COUNTED }),
          ]),
        ),
      );
      // The store still has an interrupted run as unfinished.
      for (const each of ['STARTED', 'NOTSTARTED']) {
        const others = await store.listRuns({
          status: each,
          notHeldBy: service.dispatcher.holder,
          limit: MOST_COUNTED,
        });
        const { length } = others.filter(({ interrupted }) => interrupted);
        counts[each] = Math.max(0, counts[each] - length);
        counts.FAILED += length;
      }
      const unfinished = await runs('STARTED', 'NOTSTARTED');
      return {
        project: workspace.root.split(/[\\/]/).at(-1) ?? '',
        environment: workspace.environment ?? null,
        counts,
        running: unfinished.filter(({ interrupted }) => !interrupted),
        failed: [...unfinished.filter(({ interrupted }) => interrupted), ...(await runs('SUSPENDED', 'FAILED'))],
        due: (await workflowsOf(service))
          .filter(({ nextAt }) => nextAt)
          .sort((a, b) => Date.parse(a.nextAt ?? '') - Date.parse(b.nextAt ?? '')),
        problems: definitions.errors,
      };
    },
  }),
];
