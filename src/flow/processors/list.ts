import type { Processor } from '../processor.ts';
import { attributesToCsv } from './attributes-to-csv.ts';
import { attributesToJson } from './attributes-to-json.ts';
import { compressContent } from './compress-content.ts';
import { consumeImap, consumePop3 } from './consume-mail.ts';
import { controlRate } from './control-rate.ts';
import { convertAvroToJson } from './convert-avro-to-json.ts';
import { convertExcelToCsv } from './convert-excel-to-csv.ts';
import { convertJsonToSql } from './convert-json-to-sql.ts';
import { convertRecord } from './convert-record.ts';
import { cryptographicHashContent } from './cryptographic-hash-content.ts';
import { detectDuplicate } from './detect-duplicate.ts';
import { distributeLoad } from './distribute-load.ts';
import { evaluateJsonPath } from './evaluate-json-path.ts';
import { evaluateXpath } from './evaluate-xpath.ts';
import { executeProcess } from './execute-process.ts';
import { executeSql } from './execute-sql.ts';
import { executeSqlRecord } from './execute-sql-record.ts';
import { executeStreamCommand } from './execute-stream-command.ts';
import { extractEmailAttachments, extractEmailHeaders } from './extract-email.ts';
import { extractText } from './extract-text.ts';
import { fetchFile } from './fetch-file.ts';
import { fetchS3Object } from './fetch-s3-object.ts';
import { fetchSftp } from './fetch-sftp.ts';
import { generateFlowFile } from './generate-flow-file.ts';
import { generateTableFetch } from './generate-table-fetch.ts';
import { getFile } from './get-file.ts';
import { getMongo, getMongoRecord } from './get-mongo.ts';
import { getSftp } from './get-sftp.ts';
import { handleHttpRequest } from './handle-http-request.ts';
import { handleHttpResponse } from './handle-http-response.ts';
import { identifyMimeType } from './identify-mime-type.ts';
import { invokeHttp } from './invoke-http.ts';
import { joltTransformJson } from './jolt-transform-json.ts';
import { listDatabaseTables } from './list-database-tables.ts';
import { listFile } from './list-file.ts';
import { listS3 } from './list-s3.ts';
import { listSftp } from './list-sftp.ts';
import { listenHttp } from './listen-http.ts';
import { logAttribute } from './log-attribute.ts';
import { logMessage } from './log-message.ts';
import { lookupRecord } from './lookup-record.ts';
import { fetchDistributedMapCache, putDistributedMapCache } from './map-cache.ts';
import { mergeContent } from './merge-content.ts';
import { mergeRecord } from './merge-record.ts';
import { consumeMqtt, publishMqtt } from './mqtt.ts';
import { notify } from './notify.ts';
import { funnel, inputPort, outputPort } from './ports.ts';
import { putDatabaseRecord } from './put-database-record.ts';
import { putEmail } from './put-email.ts';
import { putFile } from './put-file.ts';
import { putMongo, putMongoRecord } from './put-mongo.ts';
import { putRecord } from './put-record.ts';
import { putS3Object } from './put-s3-object.ts';
import { putSftp } from './put-sftp.ts';
import { putSql } from './put-sql.ts';
import { queryDatabaseTable } from './query-database-table.ts';
import { queryDatabaseTableRecord } from './query-database-table-record.ts';
import { queryRecord } from './query-record.ts';
import { remoteInputPort, remoteOutputPort } from './remote-ports.ts';
import { replaceText } from './replace-text.ts';
import { retryFlowFile } from './retry-flow-file.ts';
import { routeOnAttribute } from './route-on-attribute.ts';
import { routeOnContent } from './route-on-content.ts';
import { routeText } from './route-text.ts';
import { runWorkflow } from './run-workflow.ts';
import { script } from './script.ts';
import { splitAvro } from './split-avro.ts';
import { splitContent } from './split-content.ts';
import { splitJson } from './split-json.ts';
import { splitRecord } from './split-record.ts';
import { splitText } from './split-text.ts';
import { tailFile } from './tail-file.ts';
import { unpackContent } from './unpack-content.ts';
import { updateAttribute } from './update-attribute.ts';
import { updateRecord } from './update-record.ts';
import { validateJson } from './validate-json.ts';
import { validateRecord } from './validate-record.ts';
import { wait } from './wait.ts';

export const processors: Processor[] = [
  controlRate,
  detectDuplicate,
  fetchFile,
  generateFlowFile,
  getFile,
  listFile,
  mergeContent,
  notify,
  putFile,
  retryFlowFile,
  runWorkflow,
  script,
  splitText,
  tailFile,
  wait,
  funnel,
  inputPort,
  outputPort,
  remoteInputPort,
  remoteOutputPort,
  listS3,
  fetchS3Object,
  putS3Object,
  listSftp,
  getSftp,
  fetchSftp,
  putSftp,
  routeOnAttribute,
  updateAttribute,
  routeOnContent,
  logMessage,
  logAttribute,
  replaceText,
  extractText,
  splitJson,
  evaluateJsonPath,
  attributesToJson,
  attributesToCsv,
  joltTransformJson,
  validateJson,
  cryptographicHashContent,
  identifyMimeType,
  splitContent,
  routeText,
  evaluateXpath,
  convertRecord,
  convertAvroToJson,
  queryRecord,
  splitRecord,
  splitAvro,
  mergeRecord,
  updateRecord,
  lookupRecord,
  validateRecord,
  executeSql,
  executeSqlRecord,
  queryDatabaseTable,
  queryDatabaseTableRecord,
  generateTableFetch,
  listDatabaseTables,
  putSql,
  putDatabaseRecord,
  convertJsonToSql,
  invokeHttp,
  listenHttp,
  handleHttpRequest,
  handleHttpResponse,
  putEmail,
  executeStreamCommand,
  executeProcess,
  compressContent,
  unpackContent,
  putRecord,
  distributeLoad,
  putDistributedMapCache,
  fetchDistributedMapCache,
  convertExcelToCsv,
  extractEmailHeaders,
  extractEmailAttachments,
  consumePop3,
  consumeImap,
  consumeMqtt,
  publishMqtt,
  getMongo,
  getMongoRecord,
  putMongo,
  putMongoRecord,
];
