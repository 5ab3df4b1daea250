import { Failure } from '../../common/failure.ts';
import type { Since } from '../database.ts';
import { parseJsonPath } from '../formats/json/records.ts';
import type { HttpRequest } from '../http/client.ts';
import type { Endpoint } from './options.ts';
import type { Step } from './paging.ts';

type Cursor = NonNullable<Endpoint['cursor']>;

/** A time is rounded down, so that nothing is missed. One with no zone counts as UTC. */
function cursorText(value: string, { format, column }: Cursor): string {
  const [, date, time = '00:00:00', zone = ''] =
    /^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+)(Z|[-+][\d:]+)?)?$/.exec(value) ?? [];
  if (!date) {
    if (format === 'iso' || /^\d+$/.test(value)) return value;
    throw new Failure(`The cursor "${column}" holds ${value}, which is not a time.`, 'Leave out its "format".');
  }
  const offset = zone.replace(/^[-+]00(:00)?$/, 'Z').replace(/^[-+]\d\d$/, '$&:00');
  if (format === 'iso') return value === date ? date : `${date}T${time}${offset}`;
  const milliseconds = Date.parse(`${date}T${time}${offset || 'Z'}`);
  return format === 'date' ? date : String(Math.floor(milliseconds / (format === 'unix' ? 1000 : 1)));
}

function withValueAt(object: object, [key = '', ...rest]: string[], value: unknown): object {
  const inner = Object.hasOwn(object, key) ? (object as Record<string, object>)[key] : undefined;
  return { ...object, [key]: rest.length === 0 ? value : withValueAt(inner ?? {}, rest, value) };
}

/** @param from The URL of the page before, from which a relative link starts. */
export function requestFor(
  endpoint: Endpoint & { path: string },
  step: Step,
  since: Since | undefined,
  from: string,
): HttpRequest {
  const { cursor, paging } = endpoint;
  const query = new Map(Object.entries(endpoint.query ?? {}));
  let body: object | undefined = endpoint.body;
  function set(name: string, value: string | number, place: 'query' | 'body' = 'query'): void {
    if (place === 'query') query.set(name, [String(value)]);
    else body = withValueAt(body ?? {}, parseJsonPath(name), value);
  }
  if (cursor) {
    const lowest =
      since?.column.toLowerCase() === cursor.column.toLowerCase() ? cursorText(since.value, cursor) : cursor.start;
    if (lowest !== undefined)
      set(cursor.parameter, cursor.format.startsWith('unix') ? Number(lowest) : lowest, cursor.in);
  }
  if ('parameters' in step) {
    for (const [name, value] of Object.entries(step.parameters))
      set(name, value, paging && 'in' in paging ? paging.in : undefined);
  } else if (!URL.canParse(step.link, from))
    throw new Failure(`The link to the page after ${from} is not a URL.`, 'Correct "paging".');
  const pairs = [...query].flatMap(([name, values]) => values.map((value): [string, string] => [name, value]));
  return {
    method: endpoint.method ?? (body ? 'POST' : 'GET'),
    ...('link' in step ? { url: new URL(step.link, from).href } : { url: endpoint.path, query: pairs }),
    ...(body && { body: Buffer.from(JSON.stringify(body)), headers: { 'content-type': 'application/json' } }),
  };
}
