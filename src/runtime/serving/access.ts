import { AccessStore } from '../../store/access-store.ts';
import { localAccessTables, sharedAccessTables } from '../../store/access-tables.ts';
import type { Workspace } from '../workspace.ts';

/** Users and tokens are kept wherever the history is. */
export async function openAccess(workspace: Workspace): Promise<AccessStore> {
  await workspace.store();
  const shared = await workspace.sharedStore();
  return new AccessStore(shared ? sharedAccessTables(shared.database) : localAccessTables(workspace.stateFolder));
}
