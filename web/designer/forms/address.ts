// A connection's URL in the parts that a person knows. `URL` will not do, as any part may be a placeholder.
export interface Address {
  scheme: string;
  /** Without "//", all that follows the scheme is its `path`. */
  hasServer: boolean;
  user: string;
  password: string;
  server: string;
  path: string;
}

const PARTS =
  /^(?<scheme>[a-z][\w+.-]*):(?<slashes>\/\/(?:(?<user>(?:\{[^{}]*\}|[^:/])*)(?::(?<password>[^/]*))?@)?(?<server>[^/]*)\/?)?(?<path>.*)$/is;
const PLACEHOLDER = /(\{\w+:[^{}]*\})/;

const encoded = (text: string): string =>
  text
    .split(PLACEHOLDER)
    .map((piece, index) => (index % 2 ? piece : encodeURIComponent(piece)))
    .join('');

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function addressOf(url: string): Address {
  const { scheme = '', slashes, user = '', password = '', server = '', path = '' } = PARTS.exec(url)?.groups ?? {};
  return { scheme, hasServer: Boolean(slashes), user: decoded(user), password: decoded(password), server, path };
}

export function urlOf({ scheme, hasServer, user, password, server, path }: Address): string {
  if (!hasServer) return `${scheme}:${path}`;
  const signIn = user || password ? `${encoded(user)}${password && `:${encoded(password)}`}@` : '';
  return `${scheme}://${signIn}${server}${path && `/${path}`}`;
}
