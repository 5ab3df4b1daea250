import type { IncomingHttpHeaders } from 'node:http';
import { jsonMembers } from '../../language/json-members.ts';
import { LF } from '../formats/bytes.ts';
import type { JsonPath } from '../formats/json/outline.ts';
import { findRecords, jsonRecords, parseJsonPath } from '../formats/json/records.ts';
import { TextFile } from '../formats/text-file.ts';
import { headerText } from '../http/client.ts';

const NO_CONTENT = 204;

export interface Reply {
  status: number;
  /** Where it came from, without login or query. */
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** The text at a path, so that no digit of a number is lost. Null for JSON's null, and undefined if nothing is there. */
function textAt(
  json: string,
  written: string,
  known: Map<string, ReturnType<typeof jsonMembers>>,
): string | null | undefined {
  // A key may itself hold dots, as @odata.nextLink does.
  for (const path of [[written], parseJsonPath(written)]) {
    let text: string | null | undefined = json;
    for (const key of path) {
      if (text === null) return null;
      if (text === undefined) break;
      const members: ReturnType<typeof jsonMembers> =
        known.get(text) ?? (/^\s*[[{]/.test(text) ? jsonMembers(text) : []);
      known.set(text, members);
      text = (text.trimStart().startsWith('[') ? members[Number(key)] : members.find(({ name }) => name === key))?.text;
    }
    if (text !== undefined) return text;
  }
  return undefined;
}

/** One reply: its records, and what it says around them. */
export class Page {
  private readonly members = new Map<string, ReturnType<typeof jsonMembers>>();

  private constructor(
    readonly reply: Reply,
    /** As JSON Lines. */
    readonly lines: Buffer,
    readonly count: number,
    readonly recordsAt: JsonPath,
    private readonly wrapper: string,
  ) {}

  static async of(
    reply: Reply,
    number: number,
    table: { name: string; isList: boolean; records?: JsonPath },
  ): Promise<Page> {
    const charset = /charset="?([\w-]+)/i.exec(reply.headers['content-type'] ?? '')?.[1];
    async function* body(): AsyncGenerator<Buffer> {
      yield reply.status === NO_CONTENT ? Buffer.from('[]') : reply.body;
    }
    const file = TextFile.from(
      `Page ${number} of ${reply.url}`,
      body,
      charset && /^utf-?8$/i.test(charset) ? undefined : charset,
    );
    const recordsAt = table.records ?? (await findRecords(file, table));
    const [text, records] = [
      await whole(file),
      await whole(await jsonRecords(file, reply.status === NO_CONTENT ? [] : recordsAt)),
    ];
    const lines: Buffer[] = [];
    let [first, last] = [-1, -1];
    for (let start = 0; start < records.length; start++) {
      if (records[start] === LF) continue;
      last = records.indexOf(LF, start);
      if (first < 0) first = start;
      lines.push(records.subarray(start, last + 1));
      start = last;
    }
    // The records are left out, so that looking something up costs little.
    const wrapper = first < 0 ? text.toString() : `${text.toString('utf8', 0, first)}{}${text.toString('utf8', last)}`;
    return new Page(reply, Buffer.concat(lines), lines.length, recordsAt, wrapper);
  }

  at(path: string): string | null | undefined {
    return textAt(this.wrapper, path, this.members);
  }

  inLastRecord(path: string): string | null | undefined {
    return textAt(this.lines.toString('utf8', this.lines.lastIndexOf(LF, -2) + 1), path, this.members);
  }

  /** The target of `Link: <…>; rel="next"`. */
  get nextLink(): string | undefined {
    const links = headerText(String(this.reply.headers.link ?? '')).matchAll(/<([^>]*)>([^<]*)/g);
    const isNext = (parameters = '') => /;\s*rel\s*=\s*(next\b|"([^"]*\s)?next[\s"])/i.test(parameters);
    return [...links].find((link) => isNext(link[2]))?.[1];
  }
}

async function whole(file: TextFile): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of file.chunks()) chunks.push(chunk);
  return Buffer.concat([...chunks, Buffer.of(LF)]);
}
