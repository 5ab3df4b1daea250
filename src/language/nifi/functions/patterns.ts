// Functions that take a Java regular expression.
import { remembering } from '../../expression/limits.ts';
import { argument, type FunctionDeclaration, onText, textArgument } from '../declaration.ts';
import { type JavaPattern, javaPattern } from '../java/pattern.ts';
import { replaceMatches } from '../java/replacement.ts';
import { textOf, trim } from '../values.ts';

function patternTest(
  name: string,
  summary: string,
  test: (pattern: JavaPattern, text: string) => boolean,
): FunctionDeclaration {
  return {
    signature: `${name}(pattern)`,
    summary,
    isTest: true,
    compile(site) {
      const read = argument(site, 0, (value) => (value === null ? null : javaPattern(textOf(value) ?? '')));
      return onText(
        site,
        (text, attributes) => {
          const pattern = read(attributes);
          return pattern !== null && test(pattern, text);
        },
        false,
      );
    },
  };
}

function replacing(name: string, summary: string, most: number): FunctionDeclaration {
  return {
    signature: `${name}(pattern, replacement)`,
    summary,
    compile(site) {
      const pattern = textArgument(site, 0, (text) => javaPattern(text));
      const replacement = textArgument(site, 1);
      return onText(site, (text, attributes) =>
        replaceMatches(pattern(attributes), text, replacement(attributes), most),
      );
    },
  };
}

const choicesOf = remembering((text) =>
  text.split(',').flatMap((choice) => {
    const colon = choice.indexOf(':');
    return colon < 0
      ? []
      : [{ pattern: javaPattern(trim(choice.slice(0, colon))), value: trim(choice.slice(colon + 1)) }];
  }),
);

export const patternFunctions: FunctionDeclaration[] = [
  patternTest('find', 'Whether the pattern matches anywhere.', (pattern, text) => pattern.find(text) !== undefined),
  patternTest('matches', 'Whether the pattern matches the whole text.', (pattern, text) => pattern.matches(text)),
  replacing('replaceFirst', 'The text with the first match replaced. `$1` stands for the first group.', 1),
  replacing('replaceAll', 'The text with every match replaced. `$1` stands for the first group.', Infinity),
  {
    signature: 'replaceByPattern(choices)',
    summary: 'Of choices written `pattern:value,…`, the value of the first that matches, else the subject.',
    compile(site) {
      const choices = argument(site, 0, (value) => choicesOf(textOf(value) ?? ''));
      return onText(
        site,
        (text, attributes) => choices(attributes).find(({ pattern }) => pattern.matches(text))?.value ?? text,
      );
    },
  },
];
