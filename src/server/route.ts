// A route is declared once. Its checks, its permission and its OpenAPI entry all come from here.
import type { FastifyReply, FastifyRequest } from 'fastify';
import type * as z from 'zod';
import { Failure } from '../common/failure.ts';
import type { Service } from '../runtime/serving/service.ts';
import type { Caller, Role } from '../store/access-store.ts';
import type { Gate } from './gate.ts';
import type { Metrics } from './metrics.ts';

export const API = '/api/v1';

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller | null;
  }
}

export interface Server {
  service: Service;
  gate: Gate;
  metrics: Metrics;
  routes: Route[];
}

type ParameterNames<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer More}`
    ? Name | ParameterNames<More>
    : Rest
  : never;

export interface Exchange<Path = string, Query = unknown, Body = unknown> extends Server {
  params: Record<ParameterNames<Path>, string>;
  query: Query;
  body: Body;
  /** On a public route, a viewer with no name. */
  caller: Caller;
  request: FastifyRequest;
  reply: FastifyReply;
}

export interface Route<Path extends string = string, Query = unknown, Body = unknown, Answer = unknown> {
  id: string;
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Under /api/v1, unless it has `atRoot`. */
  path: Path;
  atRoot?: boolean;
  summary: string;
  /** The least that a caller must be. */
  role: Role | 'public';
  query?: z.ZodType<Query>;
  /** With `bytes`, the handler reads the request's own body. */
  body?: z.ZodType<Body> | 'bytes';
  /** Its JSON, or the media type of what the handler sends by itself. With neither, the status is 204. */
  answer?: z.ZodType<Answer> | string;
  /** A request that is repeated with the same Idempotency-Key starts nothing new. */
  isIdempotent?: boolean;
  /** It changes nothing although it is not a GET, or its run is the record. */
  isUnaudited?: boolean;
  handle(exchange: Exchange<Path, Query, Body>): NoInfer<Answer> | Promise<NoInfer<Answer>>;
}

/** The result remembers its id and its answer's type, which the web app's calls are checked against. */
export function route<Id extends string, Path extends string, Query, Body, Answer>(
  declared: Route<Path, Query, Body, Answer> & { id: Id },
): Route & { id: Id; gives?: Answer } {
  return declared as unknown as Route & { id: Id };
}

export const urlOf = ({ path, atRoot }: Route): string => (atRoot ? path : API + path);

/** A refusal with a status of its own. */
export class Denied extends Failure {
  constructor(
    readonly status: 401 | 403 | 429,
    problem: string,
    fix?: string,
  ) {
    super(problem, fix);
  }
}
