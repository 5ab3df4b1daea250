import { BadCall } from '../common/failure.ts';
import type { Resumption } from '../runtime/runs.ts';
import type { Errand } from '../runtime/temporal/flows/activities.ts';
import type { WorkspaceOptions } from '../runtime/workspace.ts';
import { print } from './output.ts';
import { withInterruptions } from './signals.ts';
import { withWorkspace } from './workspace.ts';

export interface ServeOptions extends WorkspaceOptions {
  port: string;
  host: string;
  drain: number;
}

export async function serve(options: ServeOptions): Promise<void> {
  const port = Number(options.port);
  if (!/^\d+$/.test(options.port) || port > 65_535)
    throw new BadCall(`--port "${options.port}" is not a port.`, 'Give 0 to 65535.');
  const settings = { port, host: options.host, drain: options.drain, log: print };
  const server = await import('../server/serve.ts');
  await withWorkspace(options, undefined, (workspace) =>
    withInterruptions((signals) => server.serve(workspace, { ...settings, ...signals })),
  );
}

export async function host(id: string, resumption: Resumption): Promise<void> {
  const { hostForServer } = await import('../runtime/serving/children.ts');
  await withWorkspace({}, undefined, (workspace) => hostForServer(workspace, id, resumption));
}

export async function hostFlow(): Promise<void> {
  const { hostFlowForServer } = await import('../runtime/serving/flow-host.ts');
  await withWorkspace({}, undefined, hostFlowForServer);
  // A timer or a pool that a script left open must not hold the process.
  process.exit();
}

export async function hostErrand(errand: Errand): Promise<void> {
  const { runErrand } = await import('../runtime/temporal/flows/child.ts');
  await withWorkspace({}, undefined, (workspace) => runErrand(workspace, errand));
  process.exit();
}
