// Cutting, joining and searching text.
import { Failure } from '../../../common/failure.ts';
import { requireRoom } from '../../expression/limits.ts';
import {
  argument,
  type FunctionDeclaration,
  integerArgument,
  onText,
  textArgument,
  textFunction,
  textTest,
} from '../declaration.ts';
import { CUTS, pad, replaceLiteral } from '../java/strings.ts';
import { textOf, trim, truthOf, wholeOf } from '../values.ts';

function joining(
  signature: string,
  summary: string,
  join: (text: string, other: string) => string,
): FunctionDeclaration {
  return {
    signature,
    summary,
    compile(site) {
      const { subject } = site;
      const other = argument(site, 0, (value) => textOf(value) ?? '');
      return (attributes) => {
        const text = join(textOf(subject(attributes)) ?? '', other(attributes));
        requireRoom(text.length);
        return text;
      };
    },
  };
}

function padding(name: string, side: 'padStart' | 'padEnd'): FunctionDeclaration {
  return {
    signature: `${name}(length, filler?)`,
    summary: 'The text, filled out to the length, by default with underscores.',
    compile(site) {
      const length = argument(site, 0, (value) => Number(wholeOf(value) ?? 0));
      const filler = argument(site, 1, textOf);
      return onText(site, (text, attributes) => {
        const wanted = length(attributes);
        return wanted >= 2 ** 31 ? text : pad(text, side, wanted, filler(attributes));
      });
    },
  };
}

function listFunction(name: string, summary: string, keep: (items: string[]) => string[]): FunctionDeclaration {
  return textFunction(
    `${name}(delimiter)`,
    summary,
    (text, delimiter) => (delimiter ? keep(text.split(delimiter)).join(delimiter) : text),
    '',
  );
}

function oneCharacter(text: string): string {
  if (text.length === 1) return text;
  throw new Failure(
    'The delimiter, quote and escape of getDelimitedField() are one character each.',
    "Write one, such as ','.",
  );
}

function delimitedField(
  text: string,
  wanted: number,
  delimiter: string,
  quote: string,
  escaper: string,
  strip: boolean,
): string {
  let field = '';
  let index = 1;
  let inQuotes = false;
  for (let at = 0; at < text.length && index <= wanted; at++) {
    let kept = text[at] as string;
    if (kept === quote) {
      inQuotes = !inQuotes;
      if (strip) continue;
    } else if (kept === escaper) kept = (strip ? '' : kept) + (text[++at] ?? '');
    else if (kept === delimiter && !inQuotes) {
      index++;
      continue;
    }
    if (index === wanted) field += kept;
  }
  return field;
}

export const textFunctions: FunctionDeclaration[] = [
  textFunction('toString()', 'The value as text.', (text) => text),
  textFunction('toUpper()', 'The text in capitals.', (text) => text.toUpperCase()),
  textFunction('toLower()', 'The text in small letters.', (text) => text.toLowerCase()),
  textFunction('trim()', 'The text without white space at its ends.', trim),
  textFunction('length()', 'The length in UTF-16 units.', (text) => BigInt(text.length), 0n),
  {
    signature: 'substring(start, end?)',
    summary: 'The text from `start`, counted from 0, up to `end`. Empty if either is out of range.',
    compile(site) {
      const start = integerArgument(site, 0);
      const end = site.args.length > 1 ? integerArgument(site, 1) : undefined;
      return onText(
        site,
        (text, attributes) => {
          const from = start(attributes);
          const to = end?.(attributes) ?? text.length;
          return from < 0 || to < from || to > text.length ? '' : text.slice(from, to);
        },
        '',
      );
    },
  },
  ...Object.entries(CUTS).map(([name, cut]) =>
    textFunction(`${name}(mark)`, 'The text on that side of the mark, or all of it if the mark is absent.', cut, ''),
  ),
  joining('append(text)', 'The subject, then the text.', (text, other) => text + other),
  joining('prepend(text)', 'The text, then the subject.', (text, other) => other + text),
  {
    signature: 'repeat(count, most?)',
    summary: 'The text repeated. With `most`, a random number of times between the two.',
    compile(site) {
      const least = integerArgument(site, 0);
      const most = site.args.length > 1 ? integerArgument(site, 1) : least;
      return onText(
        site,
        (text, attributes) => {
          const [from, to] = [least(attributes), most(attributes)];
          if (from < 1 || to < from)
            throw new Failure(
              `repeat() cannot repeat ${from} to ${to} times.`,
              'Give counts from 1 up, the smaller first.',
            );
          const count = from + Math.floor(site.host.random() * (to - from + 1));
          requireRoom(count * text.length);
          return text.repeat(count);
        },
        '',
      );
    },
  },
  padding('padLeft', 'padStart'),
  padding('padRight', 'padEnd'),
  {
    signature: 'replace(search, replacement)',
    summary: 'The text with every occurrence replaced.',
    compile(site) {
      const [search, replacement] = [textArgument(site, 0), textArgument(site, 1)];
      return onText(site, (text, attributes) => replaceLiteral(text, search(attributes), replacement(attributes)));
    },
  },
  {
    signature: 'getDelimitedField(index, delimiter?, quote?, escape?, strip?)',
    summary: 'One field of a delimited line, counted from 1.',
    compile(site) {
      const index = integerArgument(site, 0);
      const delimiter = textArgument(site, 1, oneCharacter, ',');
      const quote = textArgument(site, 2, oneCharacter, '"');
      const escaper = textArgument(site, 3, oneCharacter, '\\');
      const strip = argument(site, 4, (value) => truthOf(value) === true);
      return onText(
        site,
        (text, item) => delimitedField(text, index(item), delimiter(item), quote(item), escaper(item), strip(item)),
        '',
      );
    },
  },
  listFunction('unique', 'The list without repeats.', (items) => [...new Set(items)]),
  listFunction('compactDelimitedList', 'The list without empty items.', (items) => items.filter(Boolean)),
  listFunction('trimDelimitedList', 'The list without empty items at its ends.', (items) =>
    items.slice(items.findIndex(Boolean), items.findLastIndex(Boolean) + 1),
  ),
  textTest('startsWith(text)', 'Whether it starts with the text.', (text, other) => text.startsWith(other)),
  textTest('endsWith(text)', 'Whether it ends with the text.', (text, other) => text.endsWith(other)),
  textTest('contains(text)', 'Whether it holds the text.', (text, other) => text.includes(other)),
  textFunction(
    'indexOf(text)',
    'Where the text first occurs, or -1.',
    (text, other) => BigInt(other === null ? -1 : text.indexOf(other)),
    -1n,
  ),
  textFunction(
    'lastIndexOf(text)',
    'Where the text last occurs, or -1.',
    (text, other) => BigInt(other === null ? -1 : text.lastIndexOf(other)),
    -1n,
  ),
];
