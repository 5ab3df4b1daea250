import * as z from 'zod';
import { defineProcessor, type Processor } from '../processor.ts';

function passing(kind: string, summary: string): Processor {
  return defineProcessor({
    kind,
    nifi: [],
    summary,
    options: z.strictObject({}),
    example: {},
    relationships: ['success'],
    create: () => ({ each: (item, step) => step.send(item, 'success') }),
  });
}

export const inputPort = passing('input_port', 'Lets items into its group. Routes outside name it as group.port.');
export const outputPort = passing('output_port', 'Lets items out of its group. Its routes start from outside it.');
export const funnel = passing('funnel', 'Joins routes. With no route of its own, items wait in front of it.');
