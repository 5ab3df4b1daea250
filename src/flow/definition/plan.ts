// A checked flow, with its groups flattened and its parameters filled in.
import type { ConnectionPlan } from '../../definition/plan.ts';
import type { Processor, Service } from '../processor.ts';
import type { Retention } from '../store/provenance.ts';
import type { Parameters } from './parameters.ts';
import type { Prioritizer, Retry, Schedule } from './schemas.ts';

export interface RoutePlan {
  to: string;
  /** Whether it closes a loop. */
  loopsBack?: boolean;
  /** Zero is no limit. */
  backPressure: { count: number; size: number };
  prioritize: Prioritizer[];
  expire: number;
}

export interface ServicePlan {
  name: string;
  declaration: Service;
  options: unknown;
  /** The services that it can name. */
  services: ReadonlyMap<string, ServicePlan>;
}

export interface ProcessorPlan {
  /** As `group.name`. */
  name: string;
  description?: string;
  declaration: Processor;
  options: unknown;
  services: ReadonlyMap<string, ServicePlan>;
  /** Every relationship. No routes is `end`, and `dead` is an unrouted failure. */
  routes: Map<string, RoutePlan[] | 'dead'>;
  /** The relationships that are failures. Errors go to the first. */
  failures: string[];
  schedule?: Schedule;
  concurrentTasks: number;
  retry?: Retry;
  penalty?: number;
  disabled: boolean;
}

export interface FlowPlan {
  name: string;
  description?: string;
  enabled?: boolean;
  /** Its own label, and the project's. That of a task that runs it comes between them. */
  runsOn?: string;
  defaultRunsOn?: string;
  /** Each before those that it feeds, loops aside. */
  processors: ProcessorPlan[];
  parameters: Parameters;
  connections: Record<string, ConnectionPlan>;
  timeZone: string;
  stopGrace: number;
  provenance: Retention;
}

export function routesOf({ routes }: ProcessorPlan): RoutePlan[] {
  return [...routes.values()].flatMap((each) => (each === 'dead' ? [] : each));
}
