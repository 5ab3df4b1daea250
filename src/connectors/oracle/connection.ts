// One connection to the server, in the driver's thin mode: logging in, running statements, and ending them.
import type Oracledb from 'oracledb';
import { codeOf, Failure, messageOf } from '../../common/failure.ts';
import type { WorkContext } from '../connector.ts';
import type { Opening } from '../database.ts';
import { type Address, addressOf, cannotConnect } from '../servers/address.ts';
import { requireDriver } from '../servers/driver.ts';
import { type Cause, ServerError } from '../servers/errors.ts';
import type { ServerOptions } from '../servers/options.ts';
import type { TextRow } from '../servers/session.ts';
import { type DriverValue, textOf } from '../servers/text-rows.ts';
import { sessionNames } from '../session-names.ts';
import { KEEP_ALIVE_MS } from '../stalls.ts';
import { interruptible, unlessAborted } from '../turns.ts';

export type OracleOpening = Opening<ServerOptions>;

const DEFAULT_PORT = 1521;
const FETCH_ROWS = 1000;
const FETCH_ROWS_WITH_LOBS = 50;

const CAUSES: [Cause, RegExp][] = [
  ['duplicate', /^ORA-00001$/],
  ['reference', /^ORA-0229[12]$/],
  // The last range is that of triggers' refusals.
  ['value', /^ORA-(0140[07]|01426|01438|01461|01722|018\d\d|02290|12899|14400|20\d{3})$/],
  ['privilege', /^ORA-(01031|01950)$/],
  ['lost', /^(NJS-(003|500|501|521)|ORA-(00028|0311[34]))$/],
];

function fromDriver(error: unknown): unknown {
  const code = codeOf(error) ?? '';
  if (!/^(ORA|NJS)-/.test(code)) return error;
  const message = messageOf(error)
    .replace(/\nHelp: .*/s, '')
    .replaceAll('\n', ' ');
  return new ServerError(message, CAUSES.find(([, codes]) => codes.test(code))?.[0], Number(code.slice(4)));
}

function connectionAttributes({ host, port, database, user, password, tls, timeoutMs, parameters }: Address) {
  const sid = parameters.get('sid');
  if (!/^[\w$#.-]+$/.test(sid ?? database ?? '')) {
    throw new Failure(
      "An Oracle URL needs the database's service name.",
      'Write oracle://user:password@host:1521/SERVICE, or ?sid=SID.',
    );
  }
  if (tls && (!tls.rejectUnauthorized || (tls.ca && !tls.ca.includes('PRIVATE KEY')))) {
    throw new Failure(
      "Oracle's driver always checks the server's certificate, and takes an authority only within a wallet.",
      'Give a wallet\'s ewallet.pem as "ca", or name the authority\'s PEM file in the variable NODE_EXTRA_CA_CERTS.',
    );
  }
  const address = `(ADDRESS=(PROTOCOL=${tls ? 'tcps' : 'tcp'})(HOST=${host})(PORT=${port}))`;
  return {
    ...{ user, password, sslServerDNMatch: true, connectTimeout: Math.ceil(timeoutMs / 1000) },
    expireTime: KEEP_ALIVE_MS / 60_000,
    connectString: `(DESCRIPTION=${address}(CONNECT_DATA=(${sid ? `SID=${sid}` : `SERVICE_NAME=${database}`})))`,
    walletContent: tls?.ca?.toString(),
    walletPassword: parameters.get('wallet_password') ?? undefined,
  };
}

export class OracleConnection {
  readonly context: WorkContext;
  isLost = false;
  autoCommit = true;

  /** The driver's own `close` waits for the statement that is running. */
  readonly drop = (): void => {
    this.isLost = true;
    (this.driver as { _impl?: { nscon?: { forceDisconnect?(error: Error): void } } })._impl?.nscon?.forceDisconnect?.(
      new Error('Dropped.'),
    );
  };

  private constructor(
    readonly oracledb: typeof Oracledb,
    readonly driver: Oracledb.Connection,
    readonly opening: OracleOpening,
  ) {
    this.context = opening.context;
    this.context.kill.addEventListener('abort', this.drop, { once: true });
    driver.clientInfo = sessionNames(this.context.tag).ours;
  }

  static async open(opening: OracleOpening): Promise<OracleConnection> {
    const oracledb = requireDriver<typeof Oracledb>('oracledb', 26, 'Oracle');
    const address = addressOf(opening, DEFAULT_PORT, ['sid', 'wallet_password']);
    const connecting = oracledb.getConnection(connectionAttributes(address));
    try {
      return new OracleConnection(oracledb, await unlessAborted(connecting, opening.context.signal), opening);
    } catch (error) {
      connecting.then((late) => late.close()).catch(() => {});
      throw cannotConnect(error, opening, address);
    }
  }

  /** It is not interrupted. */
  async call<T>(work: (driver: Oracledb.Connection) => Promise<T>): Promise<T> {
    try {
      return await work(this.driver);
    } catch (error) {
      throw fromDriver(error);
    }
  }

  interruptibly<T>(work: (driver: Oracledb.Connection) => Promise<T>): Promise<T> {
    return interruptible(
      this.context.signal,
      () => void this.driver.break().catch(this.drop),
      () => this.call(work),
    );
  }

  async run(sql: string): Promise<number> {
    const { rowsAffected } = await this.interruptibly((driver) =>
      driver.execute(sql, [], { autoCommit: this.autoCommit }),
    );
    return rowsAffected ?? 0;
  }

  /** A NUMBER comes as its exact text. The query must not give a date, of which the driver would make a Date. */
  async *fetch(select: string, hasLobs = false): AsyncIterable<DriverValue[][]> {
    const { oracledb } = this;
    const asText = [oracledb.DB_TYPE_NUMBER, oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_NCLOB];
    const fetchArraySize = hasLobs ? FETCH_ROWS_WITH_LOBS : FETCH_ROWS;
    const { resultSet } = await this.interruptibly((driver) =>
      driver.execute<DriverValue[]>(select, [], {
        ...{ resultSet: true, outFormat: oracledb.OUT_FORMAT_ARRAY, fetchArraySize },
        fetchTypeHandler: ({ dbType }) =>
          dbType === oracledb.DB_TYPE_BLOB
            ? { type: oracledb.BUFFER }
            : asText.some((type) => type === dbType)
              ? { type: oracledb.STRING }
              : undefined,
      }),
    );
    if (!resultSet) return;
    try {
      for (;;) {
        const rows = await this.interruptibly(() => resultSet.getRows(fetchArraySize));
        if (rows.length === 0) return;
        yield rows;
      }
    } finally {
      await resultSet.close().catch(this.drop);
    }
  }

  async select(sql: string): Promise<TextRow[]> {
    const found: TextRow[] = [];
    for await (const rows of this.fetch(sql))
      found.push(
        ...rows.map((row) => row.map((value) => (value instanceof Date ? value.toISOString() : textOf(value)))),
      );
    return found;
  }

  async close(): Promise<void> {
    await this.driver.close().catch(() => {});
    this.context.kill.removeEventListener('abort', this.drop);
  }
}
