import { accessRoutes } from './access.ts';
import { componentRoutes } from './components.ts';
import { connectionRoutes } from './connections.ts';
import { eventRoutes } from './events.ts';
import { fileRoutes } from './files.ts';
import { flowRoutes } from './flows.ts';
import { lineageRoutes } from './lineage.ts';
import { logRoutes } from './logs.ts';
import { overviewRoutes } from './overview.ts';
import { rejectRoutes } from './rejects.ts';
import { runRoutes } from './runs.ts';
import { secretRoutes } from './secrets.ts';
import { sessionRoutes } from './session.ts';
import { startingRoutes } from './starting.ts';
import { systemRoutes } from './system.ts';
import { workerRoutes } from './workers.ts';
import { workflowRoutes } from './workflows.ts';

export const routes = [
  ...overviewRoutes,
  ...workflowRoutes,
  ...startingRoutes,
  ...runRoutes,
  ...logRoutes,
  ...rejectRoutes,
  ...eventRoutes,
  ...connectionRoutes,
  ...lineageRoutes,
  ...flowRoutes,
  ...workerRoutes,
  ...fileRoutes,
  ...componentRoutes,
  ...sessionRoutes,
  ...accessRoutes,
  ...secretRoutes,
  ...systemRoutes,
];

type Declared = (typeof routes)[number];
export type RouteId = Declared['id'];
export type Answer<Id extends RouteId> = NonNullable<Extract<Declared, { id: Id }>['gives']>;
