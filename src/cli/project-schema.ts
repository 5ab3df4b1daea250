import { jsonSchema } from '../definition/json-schema.ts';
import { flowFileSchema } from '../flow/definition/json-schema.ts';
import { mappingSchema } from '../mapping/definition/schema.ts';
import { components } from '../runtime/components.ts';
import { testFields } from '../testing/schema.ts';

/** The JSON Schema of every file of a project. It loads every component, so import it only when it is needed. */
export function projectSchema(): object {
  return jsonSchema(components, flowFileSchema(), [mappingSchema(), testFields]);
}
