import { type Answer, useGet } from './api.ts';

type User = NonNullable<Answer<'getSession'>['user']>;
export type Role = User['role'];

export const ROLES: Role[] = ['viewer', 'operator', 'editor', 'admin'];

export function useUser(): User | undefined {
  return useGet<'getSession'>('session').data?.user ?? undefined;
}

/** For hiding what the server would refuse. */
export function useMay(): (role: Role) => boolean {
  const held = useUser()?.role ?? 'viewer';
  return (role) => ROLES.indexOf(held) >= ROLES.indexOf(role);
}
