import { counted } from '../common/count.ts';
import { BadCall, Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { withDatabase } from '../connectors/connect.ts';
import { type Database, displayName } from '../connectors/database.ts';
import { Checkpoints } from '../replicate/checkpoints.ts';
import { Listing } from '../replicate/destination.ts';
import { STATE_TABLE } from '../replicate/source-tables.ts';
import { endpoint } from './endpoint.ts';
import { print, printJson, table } from './output.ts';
import { withStandaloneWork } from './standalone.ts';

export interface StateOptions {
  reset?: boolean;
  reload?: boolean;
  json?: boolean;
  env?: string;
}

export interface SlotOptions {
  drop?: string;
  json?: boolean;
  env?: string;
}

async function savedTables(database: Database) {
  const found = [];
  for (const { name, schema: own, inDefaultSchema, elsewhere } of await database.listTables()) {
    if (name.toLowerCase() !== STATE_TABLE || elsewhere) continue;
    const schema = inDefaultSchema ? undefined : own;
    const checkpoints = new Checkpoints(database, new Listing(), schema);
    for (const [id, checkpoint] of await checkpoints.read()) {
      found.push({ id, checkpoint, checkpoints, name: displayName({ schema, name: checkpoint.table }) });
    }
  }
  return found.sort((a, b) => a.name.localeCompare(b.name));
}

type Saved = Awaited<ReturnType<typeof savedTables>>[number];

function chosenAmong(all: Saved[], names: string[], connection: string): Saved[] {
  if (names.length === 0) return all;
  return names.flatMap((name) => {
    const found = all.filter((one) => one.name.toLowerCase() === name.toLowerCase());
    if (found.length > 0) return found;
    const fix =
      all.length > 0
        ? suggest(
            name,
            all.map((one) => one.name),
          )
        : 'Name the connection that is replicated to.';
    throw new BadCall(`"${connection}" holds no position for a table "${name}".`, fix);
  });
}

function show(saved: Saved[], json: boolean | undefined): void {
  const listed = saved.map(
    ({ name, checkpoint: { source, mode, cursor, mark, position, stream, savedAt, reloads } }) => ({
      table: name,
      source,
      mode,
      cursor: cursor ?? null,
      position: position ?? mark ?? null,
      slot: stream ?? null,
      savedAt,
      reloads: reloads ?? false,
    }),
  );
  const lines = listed.map((one) => [
    one.table,
    one.mode,
    one.reloads ? 'to be reloaded' : [one.cursor ?? one.slot, one.position].filter(Boolean).join(' '),
    one.savedAt ?? '',
  ]);
  if (json) printJson(listed);
  else if (lines.length === 0) print('No table here has a position.');
  else print(...table([['TABLE', 'MODE', 'POSITION', 'SAVED'], ...lines]));
}

export function state(connection: string, names: string[], { reset, reload, json, env }: StateOptions): Promise<void> {
  if (reset && reload) throw new BadCall('--reset and --reload exclude each other.', 'Give one of them.');
  return withStandaloneWork({ env }, (context) => {
    const settings = endpoint(connection, context);
    return withDatabase(settings, reset || reload ? 'write' : 'read', context, async (database) => {
      const chosen = chosenAmong(await savedTables(database), names, settings.name);
      if (!reset && !reload) return show(chosen, json);
      for (const { id, checkpoint, checkpoints } of chosen) {
        // The stream's name stays, so that its slot is used again and not left behind.
        const { table, source, mode, stream } = checkpoint;
        const blank = { table, source, mode, stream, settings: '', reloads: reload };
        await checkpoints.claim([id]);
        await database.transaction((transaction) => checkpoints.save(transaction, [[id, blank]]));
      }
      if (json) return printJson({ tables: chosen.map(({ name }) => name) });
      print(`The next run ${reload ? 'replaces the rows' : 'reads every row'} of ${counted(chosen.length, 'table')}.`);
    });
  });
}

export function slots(connection: string, { drop, json, env }: SlotOptions): Promise<void> {
  return withStandaloneWork({ env }, (context) => {
    const settings = endpoint(connection, context);
    return withDatabase(settings, 'read', context, async ({ changes }) => {
      if (!changes?.streams)
        throw new BadCall(`"${settings.name}" has no replication slots.`, 'Name a PostgreSQL source.');
      const all = await changes.streams.list();
      if (drop === undefined) {
        const lines = all.map(({ name, isActive, keptBytes }) => [
          name,
          isActive ? 'in use' : 'idle',
          `${Math.ceil(keptBytes / 2 ** 20)} MB`,
        ]);
        if (json) return printJson(all);
        return lines.length === 0
          ? print('It has no slots of Millrace.')
          : print(...table([['SLOT', 'STATE', 'LOG KEPT'], ...lines]));
      }
      const slot = all.find(({ name }) => name === drop);
      if (!slot)
        throw new BadCall(`"${settings.name}" has no slot "${drop}" of Millrace.`, 'List them without --drop.');
      if (slot.isActive) throw new Failure(`The slot "${drop}" is in use.`, 'Stop the run that follows it first.');
      await changes.streams.drop(drop);
      return json
        ? printJson({ dropped: drop })
        : print(`Dropped ${drop}. A run that needs it copies its tables again.`);
    });
  });
}
