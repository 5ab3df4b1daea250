// The requests that handle_http_request has taken, and handle_http_response has yet to answer.
import type { ServerResponse } from 'node:http';
import type { Role } from '../processor.ts';

export interface RequestLimits {
  maximum_outstanding_requests: number;
  request_expiration: number;
}

export const USUAL_LIMITS: RequestLimits = { maximum_outstanding_requests: 5000, request_expiration: 60_000 };

export const contextMapRole: Role<RequestLimits> = { name: 'HTTP context map' };

/** By `http.context.identifier`, which is random, so that all the flows of a process can share them. */
export const openRequests = new Map<string, ServerResponse>();
