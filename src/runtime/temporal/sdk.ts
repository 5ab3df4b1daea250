// Temporal's SDK, which is installed apart, and how to reach its server.
import { createRequire } from 'node:module';
import type { ClientConnectConfig } from '@temporalio/envconfig';
import { BadCall, codeOf, messageOf, Overloaded } from '../../common/failure.ts';

interface Packages {
  activity: typeof import('@temporalio/activity');
  client: typeof import('@temporalio/client');
  envconfig: typeof import('@temporalio/envconfig');
  worker: typeof import('@temporalio/worker');
}

const INSTALL = ['activity', 'client', 'envconfig', 'worker', 'workflow'].map((name) => `@temporalio/${name}@1`);

export function sdk<Name extends keyof Packages>(name: Name): Packages[Name] {
  try {
    return createRequire(import.meta.url)(`@temporalio/${name}`);
  } catch (error) {
    if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
    throw new BadCall(
      "MILLRACE_TEMPORAL is set, and Temporal's SDK is not installed.",
      `Run "npm install ${INSTALL.join(' ')}" where Millrace is installed, with -g if that is global.`,
    );
  }
}

/** The namespace, the API key and TLS come from Temporal's own variables, such as TEMPORAL_API_KEY. */
export function connectionSettings(address: string): Required<ClientConnectConfig> {
  if (!Object.keys(process.env).some((name) => name.startsWith('TEMPORAL_')))
    return { connectionOptions: { address }, namespace: 'default' };
  const { loadClientConnectConfig } = sdk('envconfig');
  try {
    const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({ disableFile: true });
    return { connectionOptions: { ...connectionOptions, address }, namespace };
  } catch (error) {
    throw new BadCall(`The TEMPORAL_ variables cannot be used: ${messageOf(error)}.`, 'Correct them.');
  }
}

export function unreachable(address: string, error: unknown): Overloaded {
  const cause = error instanceof Error && error.cause ? error.cause : error;
  return new Overloaded(
    `Temporal at ${address} cannot be used: ${messageOf(cause).replace(/\.$/, '')}.`,
    'Check that it runs, and MILLRACE_TEMPORAL, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and the TEMPORAL_TLS variables.',
  );
}
