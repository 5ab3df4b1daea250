import type { Route } from '../route.ts';
import { accessRoutes } from './access.ts';
import { eventRoutes } from './events.ts';
import { fileRoutes } from './files.ts';
import { runRoutes } from './runs.ts';
import { startingRoutes } from './starting.ts';
import { systemRoutes } from './system.ts';
import { workflowRoutes } from './workflows.ts';

export const routes: Route[] = [
  ...workflowRoutes,
  ...startingRoutes,
  ...runRoutes,
  ...eventRoutes,
  ...fileRoutes,
  ...accessRoutes,
  ...systemRoutes,
];
