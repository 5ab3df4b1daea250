// What connections to servers share: whom they trust, and how their faults read.

import { readFileSync } from 'node:fs';
import { codeOf, Failure, messageOf } from '../common/failure.ts';
import { flag, text } from '../definition/fields.ts';
import { codePath } from './local/project-path.ts';

export const trustFields = {
  ca: text.optional().meta({ description: 'A PEM file of the authorities to trust, in place of the public ones.' }),
  verify_certificate: flag
    .optional()
    .meta({ description: "Whether the server's certificate is checked. Default true." }),
};

export function trustOptions(
  { ca, verify_certificate = true }: { ca?: string; verify_certificate?: boolean },
  root: string,
): { ca?: Buffer; rejectUnauthorized: boolean } {
  try {
    return {
      ca: ca === undefined ? undefined : readFileSync(codePath(root, ca)),
      rejectUnauthorized: verify_certificate,
    };
  } catch (error) {
    throw new Failure(`The certificate file ${ca} cannot be read (${codeOf(error)}).`, 'Correct "ca".');
  }
}

export function parseUrl(url: string, what: string): URL {
  if (URL.canParse(url) && new URL(url).hostname !== '') return new URL(url);
  throw new Failure(
    `${what} is not a valid URL.`,
    'Write scheme://host:port, with any "#", "/" or "?" in a password escaped.',
  );
}

export function loginOf({ username, password }: URL): { user?: string; password?: string } {
  const decode = (piece: string): string =>
    piece.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
  return username === '' ? {} : { user: decode(username), password: decode(password) };
}

export function networkFailure(error: unknown, server: string): Failure {
  if (error instanceof Failure) return error;
  const said = (messageOf(error) || (codeOf(error) ?? '')).trim().replace(/\.$/, '');
  if (/certificate/i.test(said)) {
    return new Failure(
      `The certificate of ${server} is not trusted: ${said}.`,
      'Check the host\'s name. For a private authority, give its PEM file as "ca" on the connection.',
    );
  }
  if (/wrong version number/.test(said)) {
    return new Failure(`${server} does not begin with TLS.`, 'Check the scheme and the port.');
  }
  return new Failure(`The exchange with ${server} failed: ${said}.`, 'Check its address, and that it is running.');
}
