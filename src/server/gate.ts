// Decides who is calling, and whether the request came from where it should.
import { createHash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import { parse, serialize } from 'cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { ServerSettings } from '../definition/serving.ts';
import { type AccessStore, type Caller, ROLES, type Role } from '../store/access-store.ts';
import { Denied } from './route.ts';

const SESSION_LIFE = 7 * 86_400_000;
const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
export const sameSecret = (given: string, known: string): boolean => timingSafeEqual(digest(given), digest(known));
export const isAtLeast = ({ role }: Caller, needed: Role): boolean => ROLES.indexOf(role) >= ROLES.indexOf(needed);
export const bearerOf = ({ headers }: FastifyRequest): string | undefined =>
  /^Bearer +(\S+)/i.exec(headers.authorization ?? '')?.[1];

export class Gate {
  private readonly hosts: Set<string>;
  private readonly publicUrl: URL | undefined;
  /** Open streams look again at their callers when these are told. */
  readonly onRevoked = new Set<() => void>();

  constructor(
    readonly access: AccessStore,
    { url, hosts = [] }: ServerSettings,
    private readonly listensOn: string,
    private readonly adminToken: string | undefined,
  ) {
    this.publicUrl = url === undefined ? undefined : new URL(url);
    this.hosts = new Set(
      [...LOOPBACK, listensOn, this.publicUrl?.hostname ?? listensOn, ...hosts].map((name) => name.toLowerCase()),
    );
  }

  /** Another site cannot drive the server: not by a name of its own that leads here, nor from a page of its own. */
  checkSource(request: FastifyRequest): void {
    const { host = '', origin } = request.headers;
    const name = host.replace(/:\d*$/, '').toLowerCase();
    const isOwnAddress = /^(0\.0\.0\.0|::)$/.test(this.listensOn) && isIP(name.replace(/^\[|\]$/g, '')) !== 0;
    if (!this.hosts.has(name) && !isOwnAddress) {
      throw new Denied(
        403,
        'The server does not answer to that host name.',
        'List it under "server: {hosts}" in millrace.yaml.',
      );
    }
    if (request.method === 'GET' || request.method === 'HEAD') return;
    const isOwn = origin === this.publicUrl?.origin || origin?.replace(/^https?:\/\//, '') === host;
    if (origin === undefined ? !bearerOf(request) && this.sessionOf(request) : !isOwn) {
      throw new Denied(
        403,
        'The request does not come from a page of this server.',
        'Programs send a token, and no Origin.',
      );
    }
  }

  async identify(request: FastifyRequest): Promise<Caller | undefined> {
    const token = bearerOf(request);
    if (token === undefined) return this.access.identify('session', this.sessionOf(request) ?? '');
    if (this.adminToken && sameSecret(token, this.adminToken)) return { name: 'token:MILLRACE_TOKEN', role: 'admin' };
    const found = await this.access.identify('token', token);
    return found && { ...found, name: `token:${found.name}` };
  }

  async signIn(name: string, reply: FastifyReply): Promise<void> {
    const session = await this.access.issue('session', name, { life: SESSION_LIFE });
    this.setCookie(reply, 'session', session, SESSION_LIFE);
  }

  /** Revokes whatever the request was made with. */
  async signOut(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    await this.access.revoke(bearerOf(request) ?? this.sessionOf(request) ?? '');
    this.setCookie(reply, 'session', '', 0);
  }

  cookie(request: FastifyRequest, purpose: string): string | undefined {
    return parse(request.headers.cookie ?? '')[this.cookieName(request, purpose)];
  }

  setCookie(reply: FastifyReply, purpose: string, value: string, life: number): void {
    const secure = this.publicUrl?.protocol === 'https:';
    const options = { httpOnly: true, sameSite: 'lax', path: '/', secure, maxAge: life / 1000 } as const;
    reply.header('set-cookie', serialize(this.cookieName(reply.request, purpose), value, options));
  }

  private sessionOf(request: FastifyRequest): string | undefined {
    return this.cookie(request, 'session');
  }

  /** Cookies ignore ports. Two projects on one machine must not replace each other's, and servers behind one address share theirs. */
  private cookieName({ socket }: FastifyRequest, purpose: string): string {
    return `millrace_${purpose}_${this.publicUrl?.port ?? socket.localPort}`;
  }
}
