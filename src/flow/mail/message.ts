// What the processors that read a mail message share.
import { type AddressObject, type ParsedMail, simpleParser } from 'mailparser';
import { Failure } from '../../common/failure.ts';
import type { Item } from '../item.ts';

export async function messageOfItem(item: Item): Promise<ParsedMail> {
  const plain = { skipHtmlToText: true, skipTextToHtml: true, skipTextLinks: true, skipImageLinks: true };
  const message = await simpleParser(item.content.bytes(), plain);
  if (!message.from) throw new Failure('The content is not a mail message: it has no "From" header.');
  return message;
}

export function addressesIn(header: AddressObject | AddressObject[] | undefined): string[] {
  return [header ?? []]
    .flat()
    .flatMap(({ value }) => value)
    .flatMap((each) => each.group ?? each)
    .map(({ name, address = '' }) => (name && address ? `${name} <${address}>` : address || name));
}
