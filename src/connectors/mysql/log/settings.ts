// What the server must be set to, for its log to hold every change.
import { Failure } from '../../../common/failure.ts';
import { ServerError } from '../../servers/errors.ts';
import type { TextRow } from '../../servers/session.ts';
import type { MysqlSession } from '../session.ts';
import { originOf, type Place } from './position.ts';

const SYNTAX_ERROR = 1064;

/** A server that lacks one of these behaves as it should. */
const NEEDED: Record<string, string> = {
  log_bin: 'ON',
  binlog_format: 'ROW',
  binlog_row_image: 'FULL',
  binlog_row_value_options: '',
  binlog_transaction_compression: 'OFF',
};

async function logStatus(session: MysqlSession): Promise<TextRow> {
  // MySQL 8.4 knows it only by its new name.
  const [status = []] = await session.select('SHOW MASTER STATUS').catch((error) => {
    if (error instanceof ServerError && error.code === SYNTAX_ERROR) return session.select('SHOW BINARY LOG STATUS');
    throw error;
  });
  return status;
}

export async function logEnd(session: MysqlSession): Promise<Place> {
  const [file, offset] = await logStatus(session);
  return { file: file as string, offset: Number(offset) };
}

/** Gives whether a database's changes are logged. */
export async function checkLogging(session: MysqlSession): Promise<(schema: string) => boolean> {
  const names = Object.keys(NEEDED).map((name) => `'${name}'`);
  const settings = (await session.select(`SHOW GLOBAL VARIABLES WHERE variable_name IN (${names})`)) as [
    string,
    string,
  ][];
  const wrong = settings.filter(([name, value]) => value !== NEEDED[name]);
  if (wrong.length > 0) {
    const wanted = wrong.map(([name]) => (name === 'log_bin' ? name : `${name} = ${NEEDED[name] || "''"}`));
    throw new Failure(
      `The mode "cdc" needs every changed row in the binary log, and the server has ${wrong.map(([name, value]) => `${name} = ${value}`).join(' and ')}.`,
      `Put ${wanted.join(' and ')} in its configuration, and restart it.`,
    );
  }
  const [file, , only, ignored] = await logStatus(session);
  // This proves the right to read it.
  await originOf(session.connection.opening, file as string);
  return (schema) => (only ? only.split(',').includes(schema) : !ignored?.split(',').includes(schema));
}
