import * as z from 'zod';
import { period, whole } from '../fields.ts';
import { contextMapRole, USUAL_LIMITS } from '../http/open-requests.ts';
import { defineService } from '../processor.ts';

export const standardHttpContextMap = defineService({
  kind: 'standard_http_context_map',
  nifi: ['StandardHttpContextMap'],
  summary: 'Limits the requests that handle_http_request keeps open. Past a limit, the answer is 503.',
  example: { request_expiration: '10s' },
  role: contextMapRole,
  options: z.strictObject({
    maximum_outstanding_requests: whole
      .default(USUAL_LIMITS.maximum_outstanding_requests)
      .meta({ description: 'How many may wait for their answer.' }),
    request_expiration: period.prefault('1m').meta({ description: 'How long one may wait.' }),
  }),
  create: (limits) => limits,
});
