import type { Importer } from './draft.ts';

export const importers = {
  nifi: async (): Promise<Importer> => (await import('./nifi/importer.ts')).importNifi,
  powercenter: async (): Promise<Importer> => (await import('./powercenter/importer.ts')).importPowerCenter,
  cdata: async (): Promise<Importer> => (await import('./cdata/importer.ts')).importCData,
};
