// Escapes, encodings and hashes.
import { characterEntitiesHtml4 } from 'character-entities-html4';
import { Failure } from '../../../common/failure.ts';
import { decodeText, encodeText } from '../../expression/bytes.ts';
import { quoted } from '../../expression/limits.ts';
import { type FunctionDeclaration, onText, textArgument, textFunction } from '../declaration.ts';
import { fromBase64, hasher, nameUuid, toBase64 } from '../java/digests.ts';

function escapes(
  syntax: string,
  write: (text: string) => string,
  read: (text: string) => string,
): FunctionDeclaration[] {
  const name = syntax.toUpperCase();
  return [
    textFunction(`escape${syntax}()`, `The text, escaped for ${name}.`, write, ''),
    textFunction(`unescape${syntax}()`, `The text, with the escapes of ${name} undone.`, read, ''),
  ];
}

function entities(syntax: string, table: [name: string, character: string][]): FunctionDeclaration[] {
  const characters = new Map(table);
  const written = new Map(table.map(([name, character]) => [character, `&${name};`]));
  return escapes(
    syntax,
    (text) => text.replace(/["&'<>\xa0-\u2666]/g, (character) => written.get(character) ?? character),
    (text) =>
      text.replace(/&(?:#(\d{1,7}|x[\da-f]{1,6})|(\w{1,10}));/gi, (entity, digits?: string, name = '') => {
        const code = Number(`0${digits}`);
        return code <= 0x10ffff ? String.fromCodePoint(code) : (characters.get(name) ?? entity);
      }),
  );
}

const HTML = Object.entries(characterEntitiesHtml4);
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

function escapeJson(text: string): string {
  return text.replace(/[^ -\x7f]|["\\/]/g, (character) => {
    if ('"\\/'.includes(character)) return `\\${character}`;
    const letter = Object.keys(CONTROLS).find((key) => CONTROLS[key] === character);
    return `\\${letter ?? `u${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`}`;
  });
}

function unescapeJson(text: string): string {
  return text.replace(/\\(?:u([\da-fA-F]{4})|([\s\S]))/g, (_, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (CONTROLS[letter] ?? letter),
  );
}

const NEEDS_QUOTES = /[",\r\n]/;

export const escapeCsv = (text: string): string => (NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function unescapeCsv(text: string): string {
  const inner = text.slice(1, -1);
  return text.startsWith('"') && text.endsWith('"') && NEEDS_QUOTES.test(inner) ? inner.replaceAll('""', '"') : text;
}

function urlDecode(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    throw new Failure(`${quoted(text)} has a % that does not spell UTF-8 text.`, 'Check the value.');
  }
}

export const encodingFunctions: FunctionDeclaration[] = [
  ...escapes('Json', escapeJson, unescapeJson),
  ...escapes('Csv', escapeCsv, unescapeCsv),
  ...entities('Xml', [
    ['quot', '"'],
    ['amp', '&'],
    ['apos', "'"],
    ['lt', '<'],
    ['gt', '>'],
  ]),
  ...entities(
    'Html3',
    HTML.filter(([, character]) => character <= '\xff'),
  ),
  ...entities('Html4', HTML),
  textFunction('urlEncode()', 'The text, encoded as a form field.', (text) =>
    String(new URLSearchParams([['', text]])).slice(1),
  ),
  textFunction('urlDecode()', 'The text that a form field spells.', urlDecode),
  textFunction('base64Encode()', 'The text as Base64.', (text) => toBase64(encodeText(text))),
  textFunction('base64Decode()', 'The text that the Base64 spells.', (text) => decodeText(fromBase64(text))),
  textFunction('UUID3(namespace)', 'The name-based UUID, by MD5.', (text, namespace) => nameUuid(3, text, namespace)),
  textFunction('UUID5(namespace)', 'The name-based UUID, by SHA-1.', (text, namespace) => nameUuid(5, text, namespace)),
  {
    signature: 'hash(algorithm)',
    summary: 'The MD2, MD5, SHA, SHA-2 or SHA-3 hash, in hexadecimal.',
    compile(site) {
      const hash = textArgument(site, 0, hasher);
      return onText(site, (text, attributes) => hash(attributes)(text));
    },
  },
];
