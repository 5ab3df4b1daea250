import * as z from 'zod';
import { route } from '../route.ts';

export const secretRoutes = [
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
];
