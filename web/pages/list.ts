import {
  Boxes,
  Database,
  History,
  KeyRound,
  LayoutDashboard,
  LockKeyhole,
  type LucideIcon,
  Network,
  PencilRuler,
  ScrollText,
  Server,
  UsersRound,
  Waypoints,
  Workflow,
} from 'lucide-react';

import { type ComponentType, lazy } from 'react';
import { Account } from '../admin/account.tsx';
import { Audit } from '../admin/audit.tsx';
import { Secrets } from '../admin/secrets.tsx';
import { Tokens } from '../admin/tokens.tsx';
import { Users } from '../admin/users.tsx';
import { Workers } from '../cluster/workers.tsx';
import { Connections } from '../data/connections.tsx';
import { Inventory } from '../data/inventory.tsx';
import { Tables } from '../data/tables.tsx';
import { FlowsPage } from '../flows/flows-page.tsx';
import { Runs } from '../runs/list.tsx';
import type { Role } from '../session.ts';
import { Workflows } from '../workflows/list.tsx';
import { Overview } from './overview.tsx';

export interface Page {
  /** A wouter pattern. The page reads its parts with `useParams`. */
  path: string;
  component: ComponentType;
  role?: Role;
  /** Puts it in the sidebar. */
  menu?: { label: string; icon: LucideIcon; startsGroup?: boolean };
}

export const pages: Page[] = [
  // Running
  { path: '/', component: Overview, menu: { label: 'Overview', icon: LayoutDashboard } },
  { path: '/runs', component: Runs, menu: { label: 'Runs', icon: History } },
  { path: '/runs/:id', component: lazy(() => import('../runs/run.tsx')) },
  { path: '/workflows', component: Workflows, menu: { label: 'Workflows', icon: Workflow } },
  { path: '/workflows/:name', component: lazy(() => import('../workflows/workflow.tsx')) },
  { path: '/flows', component: FlowsPage, menu: { label: 'Flows', icon: Waypoints } },
  { path: '/flows/:name', component: lazy(() => import('../flows/flow-page.tsx')) },
  { path: '/workers', component: Workers, menu: { label: 'Workers', icon: Server } },
  // Data
  { path: '/connections', component: Connections, menu: { label: 'Connections', icon: Database, startsGroup: true } },
  { path: '/connections/:name', component: Tables, role: 'operator' },
  { path: '/lineage', component: lazy(() => import('../data/lineage.tsx')), menu: { label: 'Lineage', icon: Network } },
  { path: '/inventory', component: Inventory, menu: { label: 'Inventory', icon: Boxes } },
  // Building
  {
    path: '/design',
    component: lazy(() => import('../designer/files.tsx')),
    role: 'editor',
    menu: { label: 'Designer', icon: PencilRuler, startsGroup: true },
  },
  { path: '/design/*', component: lazy(() => import('../designer/editor.tsx')), role: 'editor' },
  // Administration
  {
    path: '/secrets',
    component: Secrets,
    role: 'editor',
    menu: { label: 'Secrets', icon: LockKeyhole, startsGroup: true },
  },
  { path: '/users', component: Users, role: 'admin', menu: { label: 'Users', icon: UsersRound } },
  { path: '/tokens', component: Tokens, role: 'admin', menu: { label: 'Tokens', icon: KeyRound } },
  { path: '/audit', component: Audit, role: 'admin', menu: { label: 'Audit log', icon: ScrollText } },
  { path: '/account', component: Account },
];
