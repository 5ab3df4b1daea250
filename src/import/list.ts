import type { Importer } from './draft.ts';

export const importers = {
  powercenter: async (): Promise<Importer> => (await import('./powercenter/importer.ts')).importPowerCenter,
};
