import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { parseEnv } from 'node:util';
import { escapeMarkup } from '../common/markup.ts';
import { readText } from '../definition/sources.ts';
import { Masks, SECRET_REFERENCE } from '../language/masks.ts';
import { escapeQuotes } from '../language/sql/literal.ts';
import type { Vault } from '../store/vault.ts';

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

/** The names of the secrets that a text refers to. */
export function secretsIn(text: string): string[] {
  return Array.from(text.matchAll(SECRET_REFERENCE), ([, reference = '']) => reference.split(':')[0] ?? '');
}

/** Reads secrets, and keeps their values out of everything that is stored or shown. */
export class Secrets extends Masks {
  private file: Record<string, string | undefined> | undefined;

  constructor(
    private readonly root: string,
    readonly vault: Vault,
  ) {
    super();
  }

  /** Values are read again when next used. The old ones stay masked. */
  forget(): void {
    this.file = undefined;
    this.texts.clear();
  }

  /** From now on, masks each secret that this text refers to. */
  watch(text: string): void {
    for (const [, reference = ''] of text.matchAll(SECRET_REFERENCE)) this.textOf(reference);
  }

  /** The value of a text that is one reference, if that secret is set. */
  resolve(text: string): string | undefined {
    const [match] = text.matchAll(SECRET_REFERENCE);
    return match?.[0] === text ? this.textOf(match[1] ?? '') : undefined;
  }

  protected override textOf(reference: string): string | undefined {
    const [name = ''] = reference.split(':');
    const value = this.texts.has(name)
      ? undefined
      : (ownText(process.env, name) ?? ownText(this.dotEnv(), name) ?? this.vault.read(name));
    if (value !== undefined) this.learn(spellingsOf(value).map(([suffix, text]) => [name + suffix, text]));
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
