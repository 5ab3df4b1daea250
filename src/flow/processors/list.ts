import type { Processor } from '../processor.ts';
import { funnel, inputPort, outputPort } from './ports.ts';

export const processors: Processor[] = [funnel, inputPort, outputPort];
