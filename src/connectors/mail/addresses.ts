import addressparser from 'nodemailer/lib/addressparser';
import { Failure } from '../../common/failure.ts';

export interface Mailbox {
  name: string;
  address: string;
}

/** Each text may hold several addresses, separated by commas or semicolons. */
export function mailboxes(field: string, texts: string[] = []): Mailbox[] {
  return texts.flatMap((written) => {
    const text = written.trim();
    if (/[\p{Cc}\u2028\u2029]/u.test(text.replaceAll('\t', ' '))) {
      throw new Failure(`"${field}" holds a line break or a control character.`, 'Separate addresses with commas.');
    }
    return addressparser(text, { flatten: true }).map(({ name, address }) => {
      // Two addresses with only a space between them are parsed as an address and its owner's name.
      const hidesAnother = name.includes('@') && !text.includes('<');
      if (/^[^\s@]+@[^\s@]+$/.test(address) && !hidesAnother) return { name, address };
      throw new Failure(
        `"${field}" holds "${`${address} ${name}`.trim()}", which is not an address.`,
        'Write ops@example.com or "Night Shift" <ops@example.com>, with commas between addresses.',
      );
    });
  });
}
