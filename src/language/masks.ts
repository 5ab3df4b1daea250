import { Failure } from '../common/failure.ts';
import type { Value } from './value.ts';

export const SECRET_REFERENCE = /\{secret: *([^\s{}]+) *\}/g;

/** A reference without its braces, such as `PG` or `PG:base64`, and the text that it stands for. */
export type Spelling = [reference: string, text: string];

/** Swaps secrets' texts and their references. */
export class Masks {
  protected readonly texts = new Map<string, string>();
  private readonly references = new Map<string, string>();
  private pattern: RegExp | undefined;
  /** The length of the longest text that is masked. */
  longest = 0;

  get spellings(): Spelling[] {
    return [...this.texts];
  }

  learn(spellings: Spelling[]): void {
    if (spellings.every(([reference, text]) => this.texts.get(reference) === text)) return;
    for (const [reference, text] of spellings) {
      this.texts.set(reference, text);
      if (text !== '' && !this.references.has(text)) this.references.set(text, reference);
      this.longest = Math.max(this.longest, text.length);
    }
    // References match too, and are left as they are, in case a value is a part of one.
    const matched = [
      ...Array.from(new Set([...this.texts.keys(), ...this.references.values()]), (each) => `{secret:${each}}`),
      ...this.references.keys(),
    ];
    const escaped = matched
      .sort((a, b) => b.length - a.length)
      .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.pattern = new RegExp(escaped.join('|'), 'g');
  }

  reveal = (value: Value): Value => {
    const { type, text, secrets } = value;
    if (!secrets || text === null) return value;
    const revealed = text.replace(SECRET_REFERENCE, (whole, reference: string) => {
      const secret = secrets.includes(reference) ? this.textOf(reference) : whole;
      if (secret !== undefined) return secret;
      throw new Failure(
        `The secret ${reference} is not set.`,
        'Set it in the environment, in the project\'s .env file, or with "millrace secrets set".',
      );
    });
    return { type, text: revealed };
  };

  conceal = (value: Value): Value => {
    if (!this.pattern || !value.text) return value;
    const secrets = new Set(value.secrets);
    const text = value.text.replace(this.pattern, (found) => {
      const reference = this.references.get(found);
      if (reference === undefined) return found;
      secrets.add(reference);
      return `{secret:${reference}}`;
    });
    return secrets.size > 0 ? { ...value, text, secrets: [...secrets] } : value;
  };

  mask(text: string): string {
    return this.conceal({ type: 'string', text }).text ?? '';
  }

  protected textOf(reference: string): string | undefined {
    return this.texts.get(reference);
  }
}
