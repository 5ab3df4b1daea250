import * as z from 'zod';
import { duration, flag, oneOrMore, text } from '../../../definition/fields.ts';
import type { ConnectionSettings } from '../../connector.ts';
import { parseAddress, SFTP_EXAMPLE } from '../address.ts';

export const sftpOptions = z.object({
  password: text.optional().meta({ description: 'In place of one in the URL.' }),
  private_key_path: text.optional().meta({ description: 'A file that holds the private key to log in with.' }),
  private_key: text.optional().meta({ description: 'The private key itself, from a secret.' }),
  private_key_passphrase: text.optional().meta({ description: 'What the private key is encrypted with.' }),
  host_key: oneOrMore(text)
    .optional()
    .meta({ description: "The server's key, as a fingerprint (SHA256:…) or a public key. A list allows several." }),
  host_key_file: text
    .optional()
    .meta({ description: 'A known_hosts file, for when host_key is not set. Default ~/.ssh/known_hosts.' }),
  strict_host_key_checking: flag
    .optional()
    .meta({ description: 'False trusts any server that answers, so another can pose as it. Default true.' }),
  timeout: duration.optional().meta({ description: 'How long the server may stay silent. Default 30s.' }),
});

export type SftpOptions = z.output<typeof sftpOptions>;

export interface SftpLogin extends SftpOptions {
  host: string;
  port: number;
  user: string;
}

/** What a connection's URL and options say together. No path, or one that starts with `/~/`, is in the home folder. */
export function sftpPlace(settings: ConnectionSettings, options: SftpOptions): { login: SftpLogin; path: string } {
  const { user = '', password, host, port = 22, path } = parseAddress(settings, SFTP_EXAMPLE);
  const login = { ...options, host, port, user, password: options.password ?? password };
  return { login, path: path.replace(/^(\/~(\/|$)|$)/, './') };
}
