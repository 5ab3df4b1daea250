// Functions that ask the host, or that start a chain from nothing.
import { Failure } from '../../../common/failure.ts';
import { remembering } from '../../expression/limits.ts';
import { argument, type FunctionDeclaration, NOTHING, onText, textArgument } from '../declaration.ts';
import { textOf, truthOf } from '../values.ts';

function source(signature: string, summary: string, compile: FunctionDeclaration['compile']): FunctionDeclaration {
  return { signature, summary, subject: 'none', compile };
}

/** As java.net.URI does, this leaves letters outside ASCII alone. */
function uriPiece(before: string, text: string | null | undefined, unsafe: RegExp, after = ''): string {
  return text ? before + text.replace(unsafe, encodeURIComponent) + after : '';
}

function uri([scheme, user, host, port, path, query, fragment]: (string | null)[]): string {
  if (
    !/^([a-z][a-z\d+.-]*)?$/i.test(scheme ?? '') ||
    !/^(-1|\d+)$/.test(port ?? '') ||
    /[\s/?#@]/.test(host ?? '') ||
    /^[^/]/.test(path ?? '')
  )
    throw new Failure(
      'getUri() was given a bad scheme, host, port or path.',
      'The port is a number or -1, and the path starts with a slash.',
    );
  const address = host?.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  const authority = host
    ? `//${uriPiece('', user, /[\0- "#%/<>?@[\\\]^`{|}]/g, '@')}${address}${port === '-1' ? '' : `:${port}`}`
    : '';
  const unsafe = /[\0- "#<>\\^`{|}]|%(?![\da-f]{2})/gi;
  return (
    (scheme ? `${scheme}:` : '') +
    authority +
    uriPiece('', path, /[\0- "#%<>?[\\\]^`{|}]/g) +
    uriPiece('?', query, unsafe) +
    uriPiece('#', fragment, unsafe)
  );
}

const DEEPEST_EVALUATION = 10;
const MOST_EVALUATIONS = 1000;
const evaluations = { depth: 0, count: 0 };

export const systemFunctions: FunctionDeclaration[] = [
  source('literal(value)', 'The value itself.', ({ args }) => args[0] ?? NOTHING),
  source(
    'UUID()',
    'A random UUID.',
    ({ host }) =>
      () =>
        host.uuid(),
  ),
  source(
    'nextInt()',
    'The next number of a counter that starts at 0.',
    ({ host }) =>
      () =>
        BigInt(host.nextInt()),
  ),
  source(
    'random()',
    'A random whole number from 0 up to 2^63.',
    ({ host }) =>
      () =>
        (BigInt(Math.floor(host.random() * 2 ** 31)) << 32n) + BigInt(Math.floor(host.random() * 2 ** 32)),
  ),
  source(
    'ip()',
    "The host's address.",
    ({ host }) =>
      () =>
        host.ip(),
  ),
  source('hostname(full?)', "The host's name.", (site) => {
    const full = argument(site, 0, truthOf);
    return (attributes) => site.host.hostname(full(attributes) === true);
  }),
  source('thread()', 'Always "main".', () => () => 'main'),
  source('getStateValue(key)', "A value of the processor's stored state.", (site) => {
    const key = textArgument(site, 0);
    return (attributes) => attributes.state?.(key(attributes)) ?? null;
  }),
  source(
    'getUri(scheme, user, host, port, path, query, fragment)',
    'A URI, with each piece quoted for its place.',
    ({ args }) =>
      (attributes) =>
        uri(args.map((read) => textOf(read(attributes)))),
  ),
  {
    signature: 'evaluateELString()',
    summary: 'Evaluates the subject as a property. It sees attributes, but neither parameters nor the environment.',
    compile(site) {
      const compiled = remembering(site.compile);
      return onText(site, (text, attributes) => {
        if (evaluations.depth === 0) evaluations.count = 0;
        if (evaluations.depth >= DEEPEST_EVALUATION || ++evaluations.count > MOST_EVALUATIONS)
          throw new Failure(
            'evaluateELString() calls itself more than 10 deep or 1,000 times.',
            'Check for an attribute that evaluates itself.',
          );
        evaluations.depth++;
        try {
          return textOf(compiled(text)(attributes)) ?? '';
        } finally {
          evaluations.depth--;
        }
      });
    },
  },
];
