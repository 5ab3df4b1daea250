import { startTemporal } from './temporal-server.ts';

export default async function setup({ provide }) {
  const server = await startTemporal();
  provide('temporalAddress', server.address);
  return server.stop;
}
