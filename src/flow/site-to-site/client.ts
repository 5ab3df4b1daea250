// The requests of NiFi's site-to-site protocol over HTTP.

import { text as textOf } from 'node:stream/consumers';
import { Failure } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { type HttpReply, type HttpRequest, sendRequest } from '../../connectors/http/client.ts';
import { steadyNow } from '../../connectors/local/clocks.ts';
import type { Transport } from '../http/transport.ts';
import type { ServiceContext } from '../processor.ts';
import type { RemotePortOptions } from '../processors/remote-ports.ts';

const HEADER = 'x-nifi-site-to-site-';
const USUAL_HEADERS = { [`${HEADER}protocol-version`]: '1', accept: 'application/json', 'accept-encoding': 'identity' };
const MOST_ANSWER_BYTES = 16 << 20;
/** How long what NiFi said of its ports and nodes is relied on. */
const REFRESH = 60_000;

export const CODES = { confirm: 12, finished: 13, finishedButFull: 14, badChecksum: 19 };

type Call = Pick<HttpRequest, 'headers' | 'body' | 'query' | 'mostBytes'>;

interface Answer {
  controller?: Record<string, { id: string; name: string }[] | undefined>;
  peers?: { hostname: string; port: number; secure: boolean }[];
  responseCode?: number;
  message?: string;
}

function apiOf(url: string): string {
  return `${url.trim().replace(/(\/nifi(-api)?)?\/?$/, '')}/nifi-api`;
}

async function answerIn(reply: HttpReply): Promise<Answer> {
  const text = await textOf(reply.body);
  try {
    return { ...JSON.parse(text) };
  } catch {
    return { message: text.slice(0, 200) };
  }
}

export class SiteToSite {
  private known: { ports: string[]; at: number } | undefined;

  constructor(
    private readonly options: RemotePortOptions,
    private readonly direction: 'input' | 'output',
    private readonly transport: Transport,
    private readonly context: ServiceContext,
  ) {}

  /** The port's URL on each node of the cluster. */
  async ports(): Promise<string[]> {
    if (this.known && steadyNow() < this.known.at + REFRESH) return this.known.ports;
    let fault: unknown;
    for (const api of this.options.urls.split(',').map(apiOf)) {
      try {
        this.known = { ports: await this.portsAt(api), at: steadyNow() };
        return this.known.ports;
      } catch (error) {
        fault = error;
      }
    }
    throw fault;
  }

  /** Opens a transaction, and keeps it from expiring while `work` has its URL. */
  async within<Result>(
    port: string,
    headers: Call['headers'],
    work: (url: string) => Promise<Result>,
  ): Promise<Result> {
    const reply = await this.call('POST', `${port}/transactions`, [201], { headers });
    await answerIn(reply);
    // Behind a proxy, the rest of the location may name a host that cannot be reached.
    const url = `${port}/transactions/${reply.headers.location?.split('/').at(-1)}`;
    const seconds = Number(reply.headers[`${HEADER}server-transaction-ttl`]) || 30;
    const extending = setInterval(() => this.ask('PUT', url).catch(() => undefined), (seconds * 1000) / 2);
    return work(url).finally(() => clearInterval(extending));
  }

  async end(url: string, code: number, checksum?: number): Promise<number | undefined> {
    const query = Object.entries({ responseCode: code, checksum }).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return (await this.ask('DELETE', url, { query })).responseCode;
  }

  async call(method: string, url: string, statuses: number[], call: Call): Promise<HttpReply> {
    const headers = { ...USUAL_HEADERS, ...call.headers };
    const limits = {
      timeout: this.options.communications_timeout,
      mostBytes: MOST_ANSWER_BYTES,
      followRedirects: false,
    };
    const reply = await sendRequest(
      { method, url, ...limits, ...call, ...this.transport, headers },
      undefined,
      this.context,
    );
    if (statuses.includes(reply.status)) return reply;
    if (reply.status === 404) this.known = undefined;
    const { message = reply.statusText } = await answerIn(reply);
    const fix = [401, 403].includes(reply.status)
      ? 'Give an "ssl_context_service" whose certificate NiFi allows to use the port.'
      : 'Check that the port is running, and that site-to-site over HTTP is enabled.';
    throw new Failure(`${reply.url} answered ${reply.status}: ${String(message).trim().replace(/\.$/, '')}.`, fix);
  }

  private async ask(method: string, url: string, call: Call = {}): Promise<Answer> {
    return answerIn(await this.call(method, url, [200], call));
  }

  private async portsAt(api: string): Promise<string[]> {
    const { direction, options } = this;
    const { controller } = await this.ask('GET', `${api}/site-to-site`);
    if (!controller) throw new Failure(`${api} is not the API of a NiFi.`, 'Check "urls".');
    const all = controller[`${direction}Ports`] ?? [];
    const port = all.find(({ id, name }) => id === options.port || name === options.port);
    if (!port) {
      const names = all.map(({ name }) => name);
      const fix = names.length > 0 ? suggest(options.port, names) : 'It shows this client none.';
      throw new Failure(`${api} has no ${direction} port "${options.port}".`, fix);
    }
    const { peers = [] } = await this.ask('GET', `${api}/site-to-site/peers`);
    const nodes = peers.map((peer) =>
      apiOf(`${peer.secure ? 'https' : new URL(api).protocol.slice(0, -1)}://${peer.hostname}:${peer.port}`),
    );
    // A lone server often knows itself by a name that others cannot resolve.
    return (nodes.length > 1 ? nodes : [api]).map((node) => `${node}/data-transfer/${direction}-ports/${port.id}`);
  }
}

export const batchHeaders = (count: number, bytes: number): Call['headers'] => ({
  [`${HEADER}batch-count`]: String(count),
  [`${HEADER}batch-size`]: String(bytes),
});
