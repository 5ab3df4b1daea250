import * as z from 'zod';
import { oneOrMore, text } from '../../definition/fields.ts';
import type { Processor, Service } from '../processor.ts';
import { processors } from '../processors/list.ts';
import { services } from '../services/list.ts';
import { flowFields, groupFields, longRoute, parameterFields, processorFields } from './schemas.ts';

/** The keys of a flow's file, for editors. */
export function flowFileSchema(): z.ZodObject {
  const optional = (shape: z.ZodRawShape): z.ZodObject => z.strictObject(shape).partial();
  const map = (id: string, value: z.ZodType): z.ZodType => z.record(z.string(), value).meta({ id });
  const kindsOf = (declarations: (Processor | Service)[]): z.ZodRawShape =>
    Object.fromEntries(
      declarations.map(({ kind, options, summary, example }) => [
        kind,
        z.union([options, z.null()]).meta({ description: summary, examples: [example] }),
      ]),
    );
  const routes = map('flow_routes', oneOrMore(z.union([text, longRoute])));
  const sections: z.ZodRawShape = {
    parameters: map('flow_parameters', z.union([text, z.null(), optional(parameterFields)])),
    services: map('flow_services', optional({ ...groupFields, ...kindsOf(services) })),
    processors: map('flow_processors', optional({ ...processorFields, ...kindsOf(processors), routes })),
    groups: map(
      'flow_groups',
      z.lazy(() => group),
    ),
  };
  const group = optional({ ...groupFields, ...sections });
  return optional({ ...flowFields, ...sections }).extend({ flow: text });
}
