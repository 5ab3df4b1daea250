import type { Connector } from './database.ts';
import { duckdbConnector } from './duckdb/connector.ts';
import { fileConnector } from './files/connector.ts';
import { s3Connector, sftpConnector } from './files/remote-connectors.ts';
import { httpConnector } from './http/connector.ts';
import { smtpConnector } from './mail/connector.ts';
import { mssqlConnector } from './mssql/connector.ts';
import { mysqlConnector } from './mysql/connector.ts';
import { oracleConnector } from './oracle/connector.ts';
import { postgresConnector } from './postgres/connector.ts';
import { sqliteConnector } from './sqlite/connector.ts';

export const connectors: Connector[] = [
  postgresConnector,
  mysqlConnector,
  mssqlConnector,
  oracleConnector,
  sqliteConnector,
  duckdbConnector,
  fileConnector,
  s3Connector,
  sftpConnector,
  smtpConnector,
  httpConnector,
];
