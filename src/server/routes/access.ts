// Signing in, and what admins manage.
import * as z from 'zod';
import { BadCall } from '../../common/failure.ts';
import { duration } from '../../definition/fields.ts';
import { ROLES } from '../../store/access-store.ts';
import { cursor, isoTime, pageSize, time } from '../documents.ts';
import { beginOidc, finishOidc } from '../oidc.ts';
import { Denied, route } from '../route.ts';
import { checkedName, checkPassword, hashPassword, LINK_LIFE, signInLink } from '../sign-in.ts';

const role = z.enum(ROLES);
const caller = z.object({ name: z.string(), role });
const signsInWith = z.enum(['link', 'password', 'oidc']);
const password = z.string().max(1000);

export const accessRoutes = [
  route({
    id: 'getSession',
    method: 'GET',
    path: '/session',
    summary: 'Who is calling, if anyone, and whether they can sign in through a provider.',
    role: 'public',
    answer: z.object({ user: caller.extend({ signsInWith: signsInWith.optional() }).nullable(), oidc: z.boolean() }),
    async handle({ gate, request, service }) {
      const user = await gate.identify(request);
      const known =
        user && (await gate.access.users()).find(({ name }) => name.toLowerCase() === user.name.toLowerCase());
      return {
        user: user ? { ...user, signsInWith: known?.signsInWith } : null,
        oidc: service.settings.oidc !== undefined,
      };
    },
  }),
  route({
    id: 'signIn',
    method: 'POST',
    path: '/session',
    summary: "Opens a browser's session, with a password or with the code of a link that works once.",
    role: 'public',
    body: z.union([z.strictObject({ name: z.string().max(200), password }), z.strictObject({ code: z.string() })]),
    async handle({ gate, body, request, reply }) {
      const name = 'code' in body ? (await gate.access.identify('link', body.code))?.name : body.name;
      if (name === undefined || ('code' in body && !(await gate.access.revoke(body.code))))
        throw new Denied(401, 'That link has been used, or is too old.', 'Make another with "millrace users link".');
      request.caller = { name, role: 'viewer' };
      if ('password' in body)
        await checkPassword(gate.access, body.password, await gate.access.passwordOf(name), request.ip);
      await gate.signIn(name, reply);
    },
  }),
  route({
    id: 'signOut',
    method: 'DELETE',
    path: '/session',
    summary: 'Ends the session, or revokes the token, that the request is made with.',
    role: 'viewer',
    handle: ({ gate, request, reply }) => gate.signOut(request, reply),
  }),
  route({
    id: 'setOwnPassword',
    method: 'PUT',
    path: '/session/password',
    summary: "Sets the caller's password, and ends their other sessions.",
    role: 'viewer',
    body: z.strictObject({ current: password.optional(), password }),
    async handle({ gate, caller: { name }, body, request, reply }) {
      const user = (await gate.access.users()).find((each) => each.name.toLowerCase() === name.toLowerCase());
      if (!user || user.signsInWith === 'oidc') throw new BadCall('Only a user of this server has a password.');
      const current = await gate.access.passwordOf(name);
      if (current !== undefined) await checkPassword(gate.access, body.current ?? '', current, request.ip);
      await gate.access.setPassword(name, await hashPassword(body.password));
      await gate.signIn(name, reply);
    },
  }),
  route({
    id: 'beginOidc',
    method: 'GET',
    path: '/oidc/begin',
    summary: 'Sends the browser to the identity provider.',
    role: 'public',
    answer: 'text/html',
    handle: beginOidc,
  }),
  route({
    id: 'finishOidc',
    method: 'GET',
    path: '/oidc/callback',
    summary: 'Where the identity provider sends the browser back to.',
    role: 'public',
    answer: 'text/html',
    handle: finishOidc,
  }),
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
    id: 'listSecrets',
    method: 'GET',
    path: '/secrets',
    summary: 'The names of the stored secrets. No route gives a value.',
    role: 'editor',
    answer: z.object({ names: z.array(z.string()) }),
    async handle({ service }) {
      await service.refreshSecrets();
      return { names: service.workspace.secrets.vault.names() };
    },
  }),
  route({
    id: 'putSecret',
    method: 'PUT',
    path: '/secrets/:name',
    summary: 'Stores a secret, encrypted.',
    role: 'editor',
    body: z.strictObject({ value: z.string().min(1).max(65_536) }),
    async handle({ service, params, body }) {
      await service.workspace.secrets.vault.write(params.name, body.value);
      return service.definitions.reload();
    },
  }),
  route({
    id: 'deleteSecret',
    method: 'DELETE',
    path: '/secrets/:name',
    summary: 'Deletes a stored secret.',
    role: 'editor',
    async handle({ service, params }) {
      await service.refreshSecrets();
      await service.workspace.secrets.vault.delete(params.name);
      return service.definitions.reload();
    },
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
