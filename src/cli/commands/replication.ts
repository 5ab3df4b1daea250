import type { Command } from 'commander';
import type { SlotOptions, StateOptions } from '../replication-state.ts';
import { onConnection } from './connections.ts';

export function replicationCommands(): Command[] {
  return [
    onConnection(
      'state',
      'Show or reset how far each table of a destination has been replicated',
      'warehouse orders --reload',
    )
      .argument('[tables...]', 'only these (default: all)')
      .option('--reset', 'forgets their positions: the next run reads every row, and keeps those that are there')
      .option('--reload', 'makes the next run replace their rows')
      .action(async (connection: string, tables: string[], options: StateOptions) =>
        (await import('../replication-state.ts')).state(connection, tables, options),
      ),
    onConnection(
      'slots',
      'List or drop the replication slots that cdc has made in a source',
      'shop --drop millrace_3fa9c2d1',
    )
      .option('--drop <name>', 'drops this slot and its publication, so that the source can discard its log')
      .action(async (connection: string, options: SlotOptions) =>
        (await import('../replication-state.ts')).slots(connection, options),
      ),
  ];
}
