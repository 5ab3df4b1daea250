import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { parseEnv } from 'node:util';
import { Failure } from '../common/failure.ts';
import { escapeMarkup } from '../common/markup.ts';
import { readText } from '../definition/sources.ts';
import { escapeQuotes } from '../language/sql/literal.ts';
import type { Value } from '../language/value.ts';
import type { Vault } from '../store/vault.ts';

const REFERENCE = /\{secret: *([^\s{}]+) *\}/g;
const SHORTEST_PIECE = 6;

/** The characters that the value alone decides when it stands within longer text, as in a Basic login. */
function base64Within(value: string, before: number): string {
  const bytes = Buffer.from(' '.repeat(before) + value);
  return bytes.toString('base64').slice(Math.ceil((before * 4) / 3), Math.floor((bytes.length * 4) / 3));
}

/** The spellings in which a value gets printed. Each has a reference of its own, as in `{secret:PG:base64}`. */
function spellingsOf(value: string): [suffix: string, text: string][] {
  const base64 = (text: string): string => Buffer.from(text).toString('base64');
  const lines = value.split(/\r?\n/).map((line, index): [string, string] => [`:line${index + 1}`, line]);
  const password = URL.canParse(value) ? new URL(value).password : '';
  const encoded: [string, string][] = [
    [':url', encodeURIComponent(value)],
    [':json', JSON.stringify(value).slice(1, -1)],
    [':sql', escapeQuotes(value)],
    [':sqlname', value.replaceAll('"', '""')],
    [':backslash', value.replace(/['"\\]/g, '\\$&')],
    [':shell', value.replaceAll("'", "'\\''")],
    [':shellword', value.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]/g, '\\$&')],
    [':form', new URLSearchParams({ '': value }).toString().slice(1)],
    [':markup', escapeMarkup(value)],
    [':base64', base64(value).replace(/=+$/, '')],
    [':base64line', base64(`${value}\n`).replace(/=+$/, '')],
    ...[0, 1, 2].map((before): [string, string] => [`:base64part${before}`, base64Within(value, before)]),
    // The base64 program breaks its lines.
    ...(base64(value).match(/.{76}|(?<=.{76}).+(?=.{4})/g) ?? []).map((row, index): [string, string] => [
      `:base64row${index + 1}`,
      row,
    ]),
    [':hex', Buffer.from(value).toString('hex')],
    [':password', password],
    [':plainpassword', percentDecoded(password)],
    ...lines,
  ];
  return [['', value], ...encoded.filter(([, text]) => text.length >= SHORTEST_PIECE)];
}

/** Reads secrets, and keeps their values out of everything that is stored or shown. */
export class Secrets {
  private file: Record<string, string | undefined> | undefined;
  /** From a reference, without its braces, to its text, and back. */
  private readonly texts = new Map<string, string>();
  private readonly references = new Map<string, string>();
  private pattern: RegExp | undefined;
  /** The length of the longest text that is masked. */
  longest = 0;

  constructor(
    private readonly root: string,
    readonly vault: Vault,
  ) {}

  /** Values are read again when next used. The old ones stay masked. */
  forget(): void {
    this.file = undefined;
    this.texts.clear();
  }

  /** From now on, masks each secret that this text refers to. */
  watch(text: string): void {
    for (const [, reference = ''] of text.matchAll(REFERENCE)) this.load(reference);
  }

  /** The value of a text that is one reference, if that secret is set. */
  resolve(text: string): string | undefined {
    const [match] = text.matchAll(REFERENCE);
    return match?.[0] === text ? this.load(match[1] ?? '') : undefined;
  }

  reveal = (value: Value): Value => {
    const { type, text, secrets } = value;
    if (!secrets || text === null) return value;
    const revealed = text.replace(REFERENCE, (whole, reference: string) => {
      const secret = secrets.includes(reference) ? this.load(reference) : whole;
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

  private load(reference: string): string | undefined {
    const [name = ''] = reference.split(':');
    const value = this.texts.has(name)
      ? undefined
      : (ownText(process.env, name) ?? ownText(this.dotEnv(), name) ?? this.vault.read(name));
    if (value === undefined) return this.texts.get(reference);
    for (const [suffix, text] of spellingsOf(value)) {
      this.texts.set(name + suffix, text);
      if (text !== '' && !this.references.has(text)) this.references.set(text, name + suffix);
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
    return this.texts.get(reference);
  }

  private dotEnv(): Record<string, string | undefined> {
    const path = join(this.root, '.env');
    // A folder of that name is a Python environment.
    const isFile = existsSync(path) && !statSync(path).isDirectory();
    this.file ??= isFile ? { ...parseEnv(readText(path, '.env')) } : {};
    return this.file;
  }
}

export function ownText(values: Record<string, string | undefined>, name: string): string | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
