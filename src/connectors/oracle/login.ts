import type Oracledb from 'oracledb';
import { formatDuration } from '../../common/duration.ts';
import { Failure } from '../../common/failure.ts';
import type { Opening } from '../database.ts';
import { type Address, cannotConnect } from '../servers/address.ts';
import { KEEP_ALIVE_MS } from '../stalls.ts';
import { unlessAborted } from '../turns.ts';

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
  const seconds = Math.ceil(timeoutMs / 1000);
  const address = `(ADDRESS=(PROTOCOL=${tls ? 'tcps' : 'tcp'})(HOST=${host})(PORT=${port}))`;
  return {
    ...{ user, password, sslServerDNMatch: true, connectTimeout: seconds, transportConnectTimeout: seconds },
    expireTime: KEEP_ALIVE_MS / 60_000,
    connectString: `(DESCRIPTION=${address}(CONNECT_DATA=(${sid ? `SID=${sid}` : `SERVICE_NAME=${database}`})))`,
    walletContent: tls?.ca?.toString(),
    walletPassword: parameters.get('wallet_password') ?? undefined,
  };
}

export async function logIn(
  oracledb: typeof Oracledb,
  address: Address,
  opening: Opening,
): Promise<Oracledb.Connection> {
  const connecting = oracledb.getConnection(connectionAttributes(address));
  let timer: NodeJS.Timeout | undefined;
  // The driver's own limit ends once the listener has accepted, before the password is checked.
  const silence = new Promise<never>((_, reject) => {
    const error = new Error(`it did not answer for ${formatDuration(address.timeoutMs)}`);
    if (address.timeoutMs > 0) timer = setTimeout(reject, address.timeoutMs, error);
  });
  try {
    return await unlessAborted(Promise.race([connecting, silence]), opening.context.signal);
  } catch (error) {
    connecting.then((late) => late.close()).catch(() => {});
    throw cannotConnect(error, opening, address);
  } finally {
    clearTimeout(timer);
  }
}
