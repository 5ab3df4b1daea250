import { once } from 'node:events';
import { connect } from 'node:net';
import { createTransport, type SendMailOptions, type Transporter } from 'nodemailer';
import { formatDuration } from '../../common/duration.ts';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import { hostOf, isLoopback } from '../../common/hosts.ts';
import type { ConnectionSettings, WorkContext } from '../connector.ts';
import { loginOf, networkFailure, parseUrl, trustOptions } from '../network.ts';
import { optionsOf } from '../options.ts';
import { smtpConnector } from './connector.ts';

export type MailContext = Pick<WorkContext, 'root' | 'signal'>;

const NO_LOGIN_HERE = /: (50[0234]|53[08])\b/;
/** RFC 5321, section 4.5.3.1.10: 452, or 552 from older servers. Others use only the enhanced code of RFC 3463. */
const TOO_MANY_RECIPIENTS = /^([45]52\b(?!.[45]\.2\.2)|\d{3}.[45]\.5\.3\b)/;

export function mustUseTls(starttls: string | undefined, hasLogin: boolean, peer: string | undefined): boolean {
  return starttls === undefined ? hasLogin && !isLoopback(peer ?? '') : starttls === 'required';
}

/**
 * `compose` is given the connection's own sender. Rejects unless the server takes the mail for every recipient.
 * Those beyond its limit for one mail get the same message in further sessions.
 */
export async function sendBySmtp(
  settings: ConnectionSettings,
  compose: (sender: string | undefined) => SendMailOptions,
  context: MailContext,
): Promise<string> {
  const [reached, refusals]: [string[], string[]] = [[], []];
  let again: SendMailOptions = { date: new Date() };
  const send = async (transport: Transporter, server: string, sender: string | undefined): Promise<boolean> => {
    const sent = await transport.sendMail({ ...compose(sender), ...again });
    const { accepted = [], rejectedErrors = [], envelope, messageId } = sent;
    reached.push(...accepted);
    const waiting: string[] = [];
    for (const { recipient = '', response = '' } of rejectedErrors) {
      if (TOO_MANY_RECIPIENTS.test(response)) waiting.push(recipient);
      else refusals.push(`${server} refused ${recipient}: ${response}.`);
    }
    again = { ...again, messageId, envelope: { from: envelope.from, to: waiting } };
    return waiting.length > 0;
  };
  try {
    // This ends, because a session in which nobody is accepted fails.
    while (await withTransport(settings, context, send));
  } catch (error) {
    if (reached.length === 0 || !(error instanceof Failure)) throw error;
    refusals.push(error.problem);
  }
  if (refusals.length > 0) throw new Failure(`${refusals.join(' ')} The mail did go to ${reached.join(', ')}.`);
  return again.messageId as string;
}

/** Connects and signs in, and sends nothing. */
export function checkSmtp(settings: ConnectionSettings, context: MailContext): Promise<unknown> {
  return withTransport(settings, context, (transport) => transport.verify());
}

async function withTransport<Result>(
  settings: ConnectionSettings,
  { root, signal }: MailContext,
  work: (transport: Transporter, server: string, sender: string | undefined) => Promise<Result>,
): Promise<Result> {
  const url = parseUrl(settings.url, `The connection "${settings.name}"`);
  if (url.search !== '') {
    throw new Failure(`The URL of "${settings.name}" has options after "?".`, 'Write them as keys beside "url:".');
  }
  const options = { ...loginOf(url), ...optionsOf(settings, smtpConnector.options) };
  const { user, password = '', access_token: accessToken, starttls, timeout = 60_000 } = options;
  const proof = accessToken ? ({ type: 'OAuth2', accessToken } as const) : { pass: password };
  const tls = trustOptions(options, root);
  const secure = url.protocol === 'smtps:';
  const host = hostOf(url);
  const port = Number(url.port || (secure ? 465 : 25));
  const server = `${url.hostname}:${port}`;

  // The socket is ours, so that a cancellation can drop it at any step.
  const socket = connect({ host, port, signal, noDelay: true }).on('error', () => undefined);
  const silence = new Failure(
    `${server} was silent for ${formatDuration(timeout)}.`,
    'Check the port. One that begins with TLS, as 465 does, needs smtps://.',
  );
  const giveUp = setTimeout(() => socket.destroy(silence), timeout);
  try {
    await once(socket, 'connect');
    clearTimeout(giveUp);
    const transport = createTransport({
      host,
      port,
      secure,
      tls,
      getSocket: (_, give) => give(null, { connection: socket }),
      requireTLS: mustUseTls(starttls, user !== undefined, socket.remoteAddress),
      ignoreTLS: starttls === 'never',
      auth: user === undefined ? undefined : { user, ...proof },
      // Otherwise the mail would go without its login where the server announces none.
      forceAuth: user !== undefined,
      greetingTimeout: timeout,
      socketTimeout: timeout,
    });
    return await work(transport, server, options.from ?? (user?.includes('@') ? user : undefined));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Failure) throw error;
    throw codeOf(error) === 'ETIMEDOUT' ? silence : smtpFailure(error, server);
  } finally {
    clearTimeout(giveUp);
    socket.destroy();
  }
}

function smtpFailure(error: unknown, server: string): Failure {
  const code = codeOf(error);
  const said = messageOf(error).replace(/\.$/, '');
  if (code === 'EAUTH' && NO_LOGIN_HERE.test(said)) {
    return new Failure(
      `${server} takes no such login, so nothing was sent: ${said}.`,
      'Use its port for submission, usually 587, with TLS. If it needs no login, remove the user.',
    );
  }
  if (code === 'EAUTH') return new Failure(`${server} refused the login: ${said}.`, 'Check the user and the password.');
  if (code === 'EENVELOPE' || code === 'EMESSAGE') return new Failure(`${server} refused the mail: ${said}.`);
  if (code === 'ETLS' && said.includes('STARTTLS')) {
    return new Failure(
      `${server} does not offer TLS, so nothing was sent.`,
      'Use a port that does. To send in clear, login included, set "starttls: optional" on the connection.',
    );
  }
  return networkFailure(error, server);
}
