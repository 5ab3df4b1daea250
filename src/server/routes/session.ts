// Signing in and out.
import * as z from 'zod';
import { BadCall } from '../../common/failure.ts';
import { beginOidc, finishOidc } from '../oidc.ts';
import { Denied, route } from '../route.ts';
import { checkPassword, hashPassword } from '../sign-in.ts';
import { caller, password, signsInWith } from './access.ts';

export const sessionRoutes = [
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
];
