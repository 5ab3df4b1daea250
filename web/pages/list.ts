import { History, type LucideIcon, Workflow } from 'lucide-react';
import { type ComponentType, lazy } from 'react';
import { Runs } from '../runs/list.tsx';
import type { Role } from '../session.ts';
import { Workflows } from '../workflows/list.tsx';

export interface Page {
  /** A wouter pattern. The page reads its parts with `useParams`. */
  path: string;
  component: ComponentType;
  role?: Role;
  /** Puts it in the sidebar. */
  menu?: { label: string; icon: LucideIcon };
}

export const pages: Page[] = [
  // Running
  { path: '/runs', component: Runs, menu: { label: 'Runs', icon: History } },
  { path: '/runs/:id', component: lazy(() => import('../runs/run.tsx')) },
  { path: '/workflows', component: Workflows, menu: { label: 'Workflows', icon: Workflow } },
  { path: '/workflows/:name', component: lazy(() => import('../workflows/workflow.tsx')) },
  // Data
  // Building
  // Administration
];
