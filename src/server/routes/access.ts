// What admins manage: users, tokens and the audit log.
import * as z from 'zod';
import { duration } from '../../definition/fields.ts';
import { ROLES } from '../../store/access-store.ts';
import { cursor, isoTime, pageSize, time } from '../documents.ts';
import { route } from '../route.ts';
import { checkedName, hashPassword, LINK_LIFE, signInLink } from '../sign-in.ts';

const role = z.enum(ROLES);
export const caller = z.object({ name: z.string(), role });
export const signsInWith = z.enum(['link', 'password', 'oidc']);
export const password = z.string().max(1000);

export const accessRoutes = [
  route({
    id: 'listUsers',
    method: 'GET',
    path: '/users',
    summary: 'The users.',
    role: 'admin',
    answer: z.object({ users: z.array(caller.extend({ signsInWith })) }),
    handle: async ({ gate }) => ({ users: await gate.access.users() }),
  }),
  route({
    id: 'putUser',
    method: 'PUT',
    path: '/users/:name',
    summary: 'Adds a user, or changes their role or password.',
    role: 'admin',
    body: z.strictObject({ role, password: password.optional() }),
    async handle({ gate, params, body }) {
      const hash = body.password === undefined ? undefined : await hashPassword(body.password);
      await gate.access.putUser(checkedName(params.name), body.role);
      if (hash) await gate.access.setPassword(params.name, hash);
    },
  }),
  route({
    id: 'deleteUser',
    method: 'DELETE',
    path: '/users/:name',
    summary: 'Removes a user, and ends their sessions.',
    role: 'admin',
    handle: ({ gate, params }) => gate.access.deleteUser(params.name),
  }),
  route({
    id: 'makeSignInLink',
    method: 'POST',
    path: '/users/:name/link',
    summary: 'A link that signs the user in once, within a day.',
    role: 'admin',
    answer: z.object({ link: z.string() }),
    handle: async ({ gate, service, params }) => ({
      link: signInLink(service.notices.url, await gate.access.issue('link', params.name, { life: LINK_LIFE })),
    }),
  }),
  route({
    id: 'listTokens',
    method: 'GET',
    path: '/tokens',
    summary: 'The tokens, without their values.',
    role: 'admin',
    answer: z.object({ tokens: z.array(caller.extend({ createdAt: time.nullable(), expiresAt: time.nullable() })) }),
    handle: async ({ gate }) => ({
      tokens: (await gate.access.tokens()).map((token) => ({
        ...token,
        createdAt: isoTime(token.createdAt),
        expiresAt: isoTime(token.expiresAt),
      })),
    }),
  }),
  route({
    id: 'createToken',
    method: 'POST',
    path: '/tokens/:name',
    summary: 'Makes a token. Its value is shown only here.',
    role: 'admin',
    body: z.strictObject({ role, expiresIn: duration.optional().meta({ description: 'Such as 90d.' }) }),
    answer: z.object({ token: z.string() }),
    handle: async ({ gate, params, body }) => ({
      token: await gate.access.issue('token', checkedName(params.name), { role: body.role, life: body.expiresIn }),
    }),
  }),
  route({
    id: 'revokeToken',
    method: 'DELETE',
    path: '/tokens/:name',
    summary: 'Revokes a token at once.',
    role: 'admin',
    handle: ({ gate, params }) => gate.access.revokeToken(params.name),
  }),
  route({
    id: 'readAudit',
    method: 'GET',
    path: '/audit',
    summary: 'Who signed in, changed something or was refused, the newest first.',
    role: 'admin',
    query: z.object({ limit: pageSize, cursor }),
    answer: z.object({
      entries: z.array(
        z.object({
          at: time.nullable(),
          who: z.string(),
          action: z.string(),
          target: z.string(),
          status: z.number(),
          address: z.string(),
        }),
      ),
      next: z.number().nullable(),
    }),
    async handle({ gate, query }) {
      const entries = await gate.access.readAudit(query.limit, query.cursor);
      const next = entries.length === query.limit ? (entries.at(-1)?.number ?? null) : null;
      return { entries: entries.map(({ number: _, ...entry }) => ({ ...entry, at: isoTime(entry.at) })), next };
    },
  }),
];
