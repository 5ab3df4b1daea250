// Asks an API for one page: logs in, waits when it is told to, and tries again after a passing fault.

import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../common/duration.ts';
import { Failure } from '../../common/failure.ts';
import type { ConnectionSettings } from '../connector.ts';
import type { Opening } from '../database.ts';
import { isWebUrl, shown } from '../http/address.ts';
import { type HttpRequest, sendRequest } from '../http/client.ts';
import { steadyNow } from '../local/clocks.ts';
import { tokenIn, tokenRequest } from './oauth.ts';
import type { RestOptions } from './options.ts';
import type { Reply } from './page.ts';

const MOST_PAGE_BYTES = 256 << 20;
const [A_TIME_IN_SECONDS, A_TIME_IN_MILLISECONDS] = [1e8, 1e11];
const FIRST_DELAY = 250;
const LONGEST_DELAY = 60_000;
/** Most limits are counted by the minute, and many services do not say when theirs ends. */
const RETRIES_FOR_A_MINUTE = 8;
const PASSING_STATUSES = new Set([408, 425, 429, 500, 502, 503, 504]);
/** How `sendRequest` words a connection that was refused, dropped or silent. */
const PASSING_FAULT = /^The exchange with | was silent for /;

type Answer = Reply & { problem: string };

/** Milliseconds. A date counts from the server's own, whose clock may differ. */
function retryAfter({ headers }: Reply): number | undefined {
  const now = Date.parse(headers.date ?? '') || Date.now();
  const [remaining, reset] = ['remaining', 'reset'].map((name) =>
    Number(headers[`x-ratelimit-${name}`] ?? headers[`x-rate-limit-${name}`] ?? headers[`ratelimit-${name}`]),
  ) as [number, number];
  // Some services give the time of the reset, in seconds since 1970, and others the seconds until it.
  if (headers['retry-after'] === undefined && remaining === 0 && reset < A_TIME_IN_MILLISECONDS)
    return Math.max(0, reset * 1000 - (reset > A_TIME_IN_SECONDS ? now : 0));
  const written = headers['retry-after']?.trim() ?? '';
  const wait = /^[\d.]+$/.test(written) ? Number(written) * 1000 : Date.parse(written) - now;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

export class Api {
  private token: ReturnType<typeof tokenIn> | undefined;

  constructor(private readonly opening: Opening<RestOptions>) {}

  /** A path under the connection's URL, or a whole URL. Another server is sent nothing of the connection's. */
  async fetch(request: HttpRequest): Promise<Reply> {
    const { settings } = this.opening;
    const [home, target] = [new URL(settings.url), isWebUrl(request.url) ? new URL(request.url) : undefined];
    if (!target || target.origin === home.origin) return this.persist(() => this.sendWithLogin(request));
    const refuse = (why: string) =>
      new Failure(`"${settings.name}" links to ${shown(target)}, ${why}.`, 'Set "paging" to another way.');
    if (home.protocol === 'https:' && target.protocol === 'http:') throw refuse('which is not encrypted');
    if (request.body) throw refuse('another server, to which the body is not sent');
    return this.persist(
      () => this.send(request, undefined),
      "It is not the connection's server, so it was sent no credentials.",
    );
  }

  private async sendWithLogin(request: HttpRequest): Promise<Answer> {
    const { settings, options } = this.opening;
    const { oauth } = options;
    if (!oauth) return this.send(request, settings);
    const isFresh = !this.token || steadyNow() >= this.token.expires;
    if (isFresh) {
      const { ca, verify_certificate, timeout } = settings.options;
      const server = {
        name: `${settings.name}'s token_url`,
        url: oauth.token_url,
        options: { ca, verify_certificate, timeout },
      };
      const { body, url } = await this.persist(
        () => this.send(tokenRequest(oauth), server),
        'Check "oauth". Some servers want "credentials_in: body".',
      );
      this.token = tokenIn(body, url);
    }
    const answer = await this.send(
      { ...request, headers: { ...request.headers, authorization: `Bearer ${this.token?.value}` } },
      settings,
    );
    if (answer.status !== 401 || isFresh) return answer;
    this.token = undefined;
    return this.sendWithLogin(request);
  }

  private async send(request: HttpRequest, connection: ConnectionSettings | undefined): Promise<Answer> {
    const accepts = Object.keys(connection?.options.headers ?? {}).some((name) => /^accept$/i.test(name));
    const headers = { ...(!accepts && { accept: 'application/json, */*;q=0.5' }), ...request.headers };
    const reply = await sendRequest(
      { ...request, headers, mostBytes: MOST_PAGE_BYTES },
      connection,
      this.opening.context,
    );
    const body = await buffer(reply.body);
    const text = reply.conceal(body.toString('utf8', 0, reply.status < 300 ? 0 : 16_384));
    const said = (this.token ? text.replaceAll(this.token.value, '…') : text).replace(/[\s\p{Cc}]+/gu, ' ').trim();
    // Cutting a long text short could leave half of a secret, which would not be recognised.
    const problem = `${reply.url} answered ${reply.status} ${reply.statusText}${said && said.length <= 500 ? `: ${said}` : ''}.`;
    return { url: reply.url, headers: reply.headers, status: reply.status, body, problem };
  }

  private async persist(
    ask: () => Promise<Answer>,
    loginFix = 'Check the credentials of the connection.',
  ): Promise<Reply> {
    const { options, context } = this.opening;
    const { retries = 5, max_wait: mostWait = 3_600_000 } = options;
    for (let [faults, waited] = [0, 0]; ; ) {
      const answer = await ask().catch((error: unknown) => {
        if (error instanceof Failure && PASSING_FAULT.test(error.problem) && faults < retries) return error;
        throw error;
      });
      let told: number | undefined;
      if (!(answer instanceof Failure)) {
        if (answer.status < 300) return answer;
        const isPassing = PASSING_STATUSES.has(answer.status);
        const most = answer.status === 429 ? (options.retries ?? RETRIES_FOR_A_MINUTE) : retries;
        told = isPassing || answer.status === 403 ? retryAfter(answer) : undefined;
        if (told === undefined && (!isPassing || faults >= most)) {
          throw new Failure(
            answer.problem,
            [400, 401, 403].includes(answer.status) && !isPassing ? loginFix : undefined,
          );
        }
      }
      // Being told to wait uses up no retry, unless the wait is none.
      const delay = told || Math.min(FIRST_DELAY * 2 ** faults++, LONGEST_DELAY);
      waited += delay;
      if (waited > mostWait || (told === 0 && faults > retries)) {
        throw new Failure(
          `${answer.problem} It asks for a wait of ${formatDuration(delay)} more.`,
          'Run later, or raise "max_wait".',
        );
      }
      context.log(`${answer.problem} Asking again in ${formatDuration(delay)}.`);
      await sleep(delay, undefined, { signal: context.signal }).catch(() => context.signal.throwIfAborted());
    }
  }
}
