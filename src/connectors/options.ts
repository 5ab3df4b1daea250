import type * as z from 'zod';
import { BadCall } from '../common/failure.ts';
import type { ConnectionSettings } from './connector.ts';

/** A connection's options, now that their placeholders are filled in. */
export function optionsOf<Options>({ name, options }: ConnectionSettings, schema: z.ZodType<Options>): Options {
  const { data, error } = schema.safeParse(options);
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new BadCall(`The connection "${name}" has a bad option: ${faults.join('; ')}`);
}
