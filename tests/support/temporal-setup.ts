import { startTemporal, UNTHROTTLED } from './temporal-server.ts';

export default async function setup({ provide }) {
  // So that every run of more than a few tasks continues as new.
  const server = await startTemporal({ settings: { ...UNTHROTTLED, 'limit.historyCount.suggestContinueAsNew': 80 } });
  provide('temporalAddress', server.address);
  return server.stop;
}
