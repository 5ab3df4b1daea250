import { defineStep } from '../step.ts';
import { mappletEnd } from './input.ts';

export const outputStep = defineStep({
  ...mappletEnd,
  kind: 'output',
  summary: 'In a mapplet: the rows that it gives back. With a list of columns, only those.',
  example: ['full_name'],
  inputs: [1, 1],
  isEnd: true,
});
