import type { LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Role } from '../session.ts';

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
  // Data
  // Building
  // Administration
];
