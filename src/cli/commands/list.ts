import type { Command } from 'commander';
import { clusterCommands } from './cluster.ts';
import { connectionCommands } from './connections.ts';
import { controlCommands } from './control.ts';
import { copyCommand } from './copy.ts';
import { flowCommands } from './flow.ts';
import { historyCommands } from './history.ts';
import { importCommand } from './import.ts';
import { previewCommand } from './preview.ts';
import { projectCommands } from './project.ts';
import { queryCommand } from './query.ts';
import { replicationCommands } from './replication.ts';
import { runCommands } from './run.ts';
import { serveCommands } from './serve.ts';

export const commands = (): Command[] => [
  ...runCommands(),
  copyCommand(),
  queryCommand(),
  previewCommand(),
  ...connectionCommands(),
  ...replicationCommands(),
  ...historyCommands(),
  ...controlCommands(),
  ...flowCommands(),
  ...projectCommands(),
  importCommand(),
  ...serveCommands(),
  ...clusterCommands(),
];
