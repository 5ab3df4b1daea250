import type { Service } from '../processor.ts';
import { avroReader } from './avro-reader.ts';
import { avroRecordSetWriter } from './avro-record-set-writer.ts';
import { avroSchemaRegistry } from './avro-schema-registry.ts';
import { awsCredentialsProvider } from './aws-credentials.ts';
import { csvRecordLookupService, simpleCsvFileLookupService } from './csv-lookup-services.ts';
import { csvReader } from './csv-reader.ts';
import { csvRecordSetWriter } from './csv-record-set-writer.ts';
import { databaseRecordLookupService, simpleDatabaseLookupService } from './database-lookup-services.ts';
import { databaseRecordSink } from './database-record-sink.ts';
import { jsonRecordSetWriter } from './json-record-set-writer.ts';
import { jsonTreeReader } from './json-tree-reader.ts';
import { loggingRecordSink } from './logging-record-sink.ts';
import { mongoDbControllerService } from './mongo-db-controller-service.ts';
import { oauth2AccessTokenProvider } from './oauth2-access-token-provider.ts';
import { simpleKeyValueLookupService } from './simple-key-value-lookup-service.ts';
import { standardSslContextService } from './ssl-context.ts';
import { standardHttpContextMap } from './standard-http-context-map.ts';

export const services: Service[] = [
  awsCredentialsProvider,
  csvReader,
  csvRecordSetWriter,
  jsonTreeReader,
  jsonRecordSetWriter,
  avroReader,
  avroRecordSetWriter,
  avroSchemaRegistry,
  simpleKeyValueLookupService,
  csvRecordLookupService,
  simpleCsvFileLookupService,
  databaseRecordLookupService,
  simpleDatabaseLookupService,
  standardHttpContextMap,
  databaseRecordSink,
  loggingRecordSink,
  mongoDbControllerService,
  standardSslContextService,
  oauth2AccessTokenProvider,
];
