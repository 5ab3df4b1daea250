// Users, tokens and secrets, managed on the machine that has the project.
import { text } from 'node:stream/consumers';
import { BadCall } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { openAccess } from '../runtime/serving/access.ts';
import type { Workspace, WorkspaceOptions } from '../runtime/workspace.ts';
import { checkedName, LINK_LIFE, signInLink, URL_NOTE } from '../server/sign-in.ts';
import type { AccessStore, Role } from '../store/access-store.ts';
import { print, table } from './output.ts';
import { withWorkspace } from './workspace.ts';

export interface AdminOptions extends WorkspaceOptions {
  role: Role;
  expiresIn?: number;
}

type Action = (name: string) => unknown;

function actionsOn(
  workspace: Workspace,
  access: AccessStore,
  { role, expiresIn }: AdminOptions,
): Record<string, Record<string, Action>> {
  const { vault } = workspace.secrets;
  const list = (rows: string[][]): void => print(...(rows.length > 0 ? table(rows) : ['There are none.']));
  const link = async (name: string): Promise<void> => {
    const url = (await (await workspace.store()).readNote<string>(URL_NOTE)) ?? 'http://127.0.0.1:4680';
    print(
      `This link signs ${name} in once, within a day: ${signInLink(url, await access.issue('link', name, { life: LINK_LIFE }))}`,
    );
  };
  return {
    users: {
      list: async () => list((await access.users()).map((user) => [user.name, user.role, user.signsInWith])),
      async add(name) {
        await access.putUser(checkedName(name), role);
        return link(name);
      },
      link,
      remove: (name) => access.deleteUser(name),
    },
    tokens: {
      list: async () =>
        list(
          (await access.tokens()).map((token) => [
            token.name,
            token.role,
            token.expiresAt ? `until ${new Date(token.expiresAt).toISOString()}` : '',
          ]),
        ),
      add: async (name) =>
        print(
          await access.issue('token', checkedName(name), {
            role,
            life: expiresIn,
          }),
        ),
      remove: (name) => access.revokeToken(name),
    },
    secrets: {
      list: () => list(vault.names().map((name) => [name])),
      async set(name) {
        if (process.stdin.isTTY) print('Type the value, then Enter and Ctrl-D.');
        const value = (await text(process.stdin)).replace(/\r?\n$/, '');
        if (value === '')
          throw new BadCall('Standard input is empty.', `Give the value there: millrace secrets set ${name} < file`);
        await vault.write(name, value);
      },
      remove: (name) => vault.delete(name),
    },
  };
}

export function manage(noun: string, verb: string, name: string | undefined, options: AdminOptions): Promise<void> {
  return withWorkspace(options, undefined, async (workspace) => {
    const access = await openAccess(workspace);
    try {
      const actions = new Map(Object.entries(actionsOn(workspace, access, options)[noun] ?? {}));
      const action = actions.get(verb);
      if (!action) throw new BadCall(`"${noun}" has no action "${verb}".`, suggest(verb, actions.keys()));
      if (verb !== 'list' && name === undefined) throw new BadCall(`"${noun} ${verb}" needs a name.`);
      await action(name ?? '');
    } finally {
      access.close();
    }
  });
}
