// Outputs from a reply.
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import { type HttpReply, headerText } from '../connectors/http/client.ts';
import { jsonMembers } from '../language/json-members.ts';

/** Undefined when the bytes are not text in the reply's character set. */
export function textOf(bytes: Buffer, { headers, conceal }: HttpReply): string | undefined {
  const charset = /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1];
  try {
    // Unless it streams, Node 20 reads windows-1252 as ISO 8859-1.
    const decoder = new TextDecoder(charset, { fatal: true });
    return conceal(decoder.decode(bytes, { stream: true }) + decoder.decode());
  } catch {
    return undefined;
  }
}

/** The start of a reply that was not expected, which often says why. */
export async function excerptOf({ body, conceal }: HttpReply): Promise<string> {
  let start = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      start = Buffer.concat([start, chunk]);
      if (start.length > 4096) break;
    }
  } catch {
    // The status is the fault to report.
  }
  const text = conceal(start.toString().trim());
  // A cut inside a word could leave a part of a secret, which would not be masked.
  return text.length > 1000 ? `${text.slice(0, 1000).replace(/[^\s",<>]*$/, '')}…` : text;
}

/** `source` is `header:Name`, or a path such as `items[0].id` or `$["odd.key"]`. Numbers keep every digit. */
export function pick(source: string, reply: HttpReply, body: () => string): string | null {
  const header = /^header: *(.+)/i.exec(source)?.[1];
  if (header !== undefined) {
    const value = reply.headers[header.toLowerCase()];
    if (value !== undefined) return headerText([value].flat().join(', '));
    throw new Failure(`The reply has no header "${header}".`, suggest(header, Object.keys(reply.headers)));
  }
  const steps = source.replace(/^\$(?=[.[]|$)/, '').matchAll(/\[(["'])(.*?)\1\]|[^.[\]]+/g);
  let found: string | null = body().trim();
  for (const [bare, , quoted] of steps) {
    const step = quoted ?? bare;
    if (found === null || !/^[[{]/.test(found)) {
      throw new Failure(`The reply has no "${source}": what should hold "${step}" is not a JSON object or array.`);
    }
    const members = jsonMembers(found);
    const isList: boolean = found.startsWith('[');
    const member: (typeof members)[number] | undefined = isList
      ? members[Number(step)]
      : members.findLast(({ name }) => name === step);
    if (!member) {
      const names = members.map(({ name }) => name);
      const fix =
        isList || names.length === 0 ? `What should hold it has ${names.length} items.` : suggest(step, names);
      throw new Failure(`The reply has no "${source}": "${step}" is missing.`, fix);
    }
    found = member.text;
  }
  return found;
}
