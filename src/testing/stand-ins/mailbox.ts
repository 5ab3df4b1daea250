import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { simpleParser } from 'mailparser';
import type { ConnectionSettings } from '../../connectors/connector.ts';
import type { Found } from '../expect/records.ts';

type Addresses = { value: { address?: string }[] } | undefined;

const listed = (field: Addresses | Addresses[]): string | undefined =>
  [field]
    .flat()
    .flatMap((each) => each?.value.map(({ address }) => address) ?? [])
    .join(', ') || undefined;

/** Takes all the mail of a test, whichever server it was meant for. */
export class Mailbox {
  private run = 0;

  constructor(private readonly parent: string) {}

  get connection(): ConnectionSettings {
    return { name: "the test's mailbox", url: `file:${this.folder}`, options: {} };
  }

  /** What earlier runs sent is no longer read. */
  beginRun(): void {
    this.run++;
  }

  async read(): Promise<Found[]> {
    const names = existsSync(this.folder) ? readdirSync(this.folder).sort() : [];
    const mails = await Promise.all(names.map((name) => simpleParser(readFileSync(join(this.folder, name)))));
    return mails.map(({ from, to, cc, bcc, subject, text, html, attachments }) => ({
      from: listed(from),
      to: listed(to),
      cc: listed(cc),
      bcc: listed(bcc),
      subject,
      body: text?.replace(/\n+$/, ''),
      html: html || undefined,
      attachments: Object.fromEntries(attachments.map(({ filename = '', content }) => [filename, String(content)])),
    }));
  }

  private get folder(): string {
    return join(this.parent, String(this.run));
  }
}
