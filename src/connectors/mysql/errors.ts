import { codeOf, Failure } from '../../common/failure.ts';
import { type Cause, ServerError } from '../servers/errors.ts';

const CHECK_FAILED_IN_MARIADB = 4025;
/** MySQL's error, then MariaDB's. Turning them on at the server, as they advise, would not help. */
const LOCAL_FILES_OFF = [3948, 4166];
export const LOCK_WAIT_TIMEOUT = 1205;

const CAUSES: [Cause, number[]][] = [
  ['duplicate', [1022, 1062, 1586]],
  ['reference', [1216, 1217, 1451, 1452]],
  ['value', [1048, 1263, 1264, 1265, 1292, 1300, 1366, 1367, 1406, 1416, 1526, 1644, 1690, 3140, 3819, 4025]],
  ['privilege', [1044, 1142, 1143, 1227]],
  ['lost', [1053, 1927, 4031]],
];

export function mysqlError(code: number, said: string): ServerError {
  const message = code === CHECK_FAILED_IN_MARIADB ? said.replace(/^CONSTRAINT/, 'CHECK constraint') : said;
  const duplicate = message.replace(/^Duplicate entry .* for key/s, (start) => start.replace(/key$/, 'the unique key'));
  return new ServerError(duplicate, CAUSES.find(([, codes]) => codes.includes(code))?.[0], code);
}

/** The driver's errors as `ServerError`s. Any other stays as it is. */
export function fromDriver(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  // The driver reads no file by itself, and has sent the server an empty one.
  if (error.message.includes('streamFactory') || LOCAL_FILES_OFF.includes(Number(Object(error).errno))) {
    return new Failure('LOAD DATA LOCAL cannot read a file here.', 'Use a replicate task, or millrace copy.');
  }
  if ('sqlState' in error && 'errno' in error) return mysqlError(Number(error.errno), error.message);
  if ('fatal' in error || /^E[A-Z]+$/.test(codeOf(error) ?? '')) return new ServerError(error.message, 'lost');
  return error;
}
