import type { Processor } from '../processor.ts';
import { funnel, inputPort, outputPort } from './ports.ts';
import { routeOnAttribute } from './route-on-attribute.ts';
import { updateAttribute } from './update-attribute.ts';

export const processors: Processor[] = [funnel, inputPort, outputPort, routeOnAttribute, updateAttribute];
