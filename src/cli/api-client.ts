import { once } from 'node:events';
import { type IncomingMessage, request as requestPlainly } from 'node:http';
import { request as requestSecurely } from 'node:https';
import { json as readJson } from 'node:stream/consumers';
import { BadCall, Failure, type FailureKind, messageOf } from '../common/failure.ts';
import { proxyFor, sharedProxyAgent } from '../connectors/http/proxy.ts';
import type { Answer, RouteId } from '../server/routes/list.ts';

export const at = (texts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: texts }, ...values.map(encodeURIComponent));

export class Unreachable extends BadCall {}

/** The HTTP status of the answer behind an error. */
export function answeredStatus(error: unknown): number | undefined {
  return error instanceof Failure && 'status' in error ? Number(error.status) : undefined;
}

export class ApiClient {
  constructor(
    private readonly server: string,
    private readonly token: string | undefined,
  ) {}

  async call<Id extends RouteId>(
    method: string,
    path: string,
    body?: object,
    signal?: AbortSignal,
  ): Promise<Answer<Id>> {
    const reply = await this.send(method, path, body, signal);
    return (reply.statusCode === 204 ? reply.resume() : readJson(reply)) as Promise<Answer<Id>>;
  }

  /** Not `fetch`, which gives up on a log that is silent for five minutes. */
  async send(method: string, path: string, body?: object, signal?: AbortSignal): Promise<IncomingMessage> {
    const { server, token } = this;
    if (!/^https?:\/\/./.test(server) || !URL.canParse(server))
      throw new BadCall(`"${server}" is not a server's URL.`, 'Write http://host:port.');
    if (!token)
      throw new BadCall('MILLRACE_TOKEN is not set.', 'Make a token with "millrace tokens add" where the server runs.');
    const agent = sharedProxyAgent(proxyFor(new URL(server)), new URL(server));
    const request = (server.startsWith('https') ? requestSecurely : requestPlainly)(
      `${server.replace(/\/$/, '')}/api/v1/${path}`,
      { method, signal, agent, headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' } },
    );
    const [reply] = (await once(request.end(JSON.stringify(body)), 'response').catch((error: unknown) => {
      throw new Unreachable(
        `${server} cannot be reached: ${messageOf(error)}.`,
        'Check the URL, and that the server runs.',
      );
    })) as [IncomingMessage];
    const { statusCode: status = 0 } = reply;
    if (status < 300) return reply;
    const { error = `${server} answered ${status}.`, kind } = (await readJson(reply).catch(() => ({}))) as {
      error?: string;
      kind?: FailureKind;
    };
    throw Object.assign(new (status < 500 ? BadCall : Failure)(error).of(kind), { status });
  }
}
