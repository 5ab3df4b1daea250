// What the declarations cannot say of NiFi's properties: their other keys, and those that have no option here.
import { loosely } from '../../flow/spelling.ts';

/** By option. A key that is the option's name in another spelling is not listed. */
const OTHER_KEYS: Record<string, string[]> = {
  access_key_id: ['Access Key'],
  additional_where_clause: ['db-fetch-where-clause'],
  allowed_paths: ['Allowed Path'],
  attribute_cache_regular_expression: ['attribute-cache-regex'],
  attributes_for_http_response: ['Attributes to add to the HTTP Response (Regex)'],
  attributes_regular_expression: ['attributes-to-json-regex', 'attributes-regex'],
  attributes_to_ignore_regular_expression: ['attributes-to-ignore-regex'],
  attributes_to_log_regular_expression: ['attributes-to-log-regex'],
  base_directory: ['tail-base-directory'],
  character_set: ['csvutils-character-set'],
  custom_query: ['db-fetch-sql-query'],
  custom_text: ['generate-ff-custom-text'],
  database_connection_pooling_service: ['dcbp-service', 'dbcp-service', 'list-db-tables-db-connection'],
  demarcator: ['Demarcator File'],
  enable_named_group_support: ['Enable Named Groups'],
  fail_if_the_content_is_empty: ['fail_when_empty'],
  fail_on_non_numerical_overwrite: ['Fail on Nonnumerical Overwrite'],
  files_to_tail: ['File to Tail'],
  flowfile_content_as_message: ['email-ff-content-as-message'],
  footer: ['Footer File'],
  header: ['Header File'],
  http_headers_for_attributes: ['HTTP Headers to receive as Attributes (Regex)'],
  http_url: ['Remote URL'],
  ignore_csv_header_column_names: ['ignore-csv-header'],
  include_all_attributes_in_message: ['Include All Attributes'],
  include_count: ['list-db-include-count'],
  jolt_specification: ['jolt-spec'],
  json_schema: ['validate-json-schema'],
  json_schema_version: ['Schema Version'],
  max_rows_per_flowfile: ['max-rows'],
  maximum_bin_size: ['max-bin-size'],
  maximum_number_of_bins: ['max.bin.count'],
  maximum_number_of_records: ['max-records'],
  maximum_object_age: ['max-age'],
  minimum_bin_size: ['min-bin-size'],
  minimum_number_of_records: ['min-records'],
  minimum_object_age: ['min-age'],
  normalize_table_column_names: ['dbf-normalize', 'Normalize Table and Column Names'],
  record_destination_service: ['put-record-sink'],
  record_reader: ['put-record-reader'],
  record_result_contents: ['result-contents'],
  record_writer_for_invalid_records: ['invalid-record-writer'],
  refresh_interval: ['list-db-refresh-interval'],
  release_signal_identifier: ['release-signal-id'],
  request_body_enabled: ['send-message-body'],
  request_content_type: ['Content-Type'],
  request_header_attributes_pattern: ['Attributes to Send'],
  request_password: ['Basic Authentication Password'],
  request_username: ['Basic Authentication Username'],
  response_body_attribute_name: ['Put Response Body In Attribute'],
  response_body_attribute_size: ['Max Length To Put In Attribute'],
  response_generation_required: ['Always Output Response'],
  response_header_request_attributes_enabled: ['Add Response Headers to Request'],
  response_redirects_enabled: ['Follow Redirects'],
  search_value: ['Regular Expression'],
  secret_access_key: ['Secret Key'],
  smtp_start_tls: ['SMTP TLS'],
  socket_read_timeout: ['Read Timeout'],
  sql_query: ['SQL select query'],
  state_location: ['File Location'],
  suppress_null_values: ['suppress-nulls'],
  table_name_pattern: ['list-db-tables-name-pattern'],
  table_types: ['list-db-tables-types'],
  tailing_mode: ['tail-mode'],
  treat_first_line_as_header: ['Skip Header Line'],
  use_avro_logical_types: ['dbf-user-logical-types'],
};

const OLD_PREFIX =
  /^(put-db-record|db-record-sink|dbrecord-lookup|extract-text|esqlrecord|esql|qdbtr|qdbt|putsql|gen-table-fetch|list-db-tables|jts)-/;

/** The one spelling in which keys are compared. */
export const keyOf = (written: string): string => loosely(written.replace(OLD_PREFIX, ''));

export function optionFor(key: string, options: string[]): string | undefined {
  const named = (spelling: string): boolean => loosely(spelling) === keyOf(key) || loosely(spelling) === loosely(key);
  return options.find(named) ?? options.find((option) => OTHER_KEYS[option]?.some(named));
}

const ANY = /(?:)/;
const OFF = /^(false|none|0|)$/i;
const NO_TIME = /^0\s*[a-z]*$/i;

/**
 * The kinds, a property's keys (apart by `|`), and the values with which it is left out: all of them if it only
 * tunes NiFi, and else those that ask for what happens here anyway.
 */
const LEFT_OUT: [kinds: RegExp, keys: string, values: RegExp][] = [
  [/^(get_file|put_sftp|put_sql)$/, 'Batch Size', ANY],
  [/^get_(file|sftp)$/, 'Polling Interval', NO_TIME],
  [/^(get|list)_file$/, 'File Filter', /^\[\^\\\.\]\.\*$/],
  [/^list_/, 'et-state-cache|et-time-window|et-node-identifier|Entity Tracking State Cache', ANY],
  [/^list_/, 'Entity Tracking Time Window|Entity Tracking Node Identifier|Listing Batch Size', ANY],
  [/^list_/, 'et-initial-listing-target|Entity Tracking Initial Listing Target', /^all$/],
  [/^list_file$/, 'Input Directory Location|Target System Timestamp Precision|track-performance', ANY],
  [/^list_file$/, 'max-performance-metrics|max-operation-time|max-listing-time|Maximum Number of Files to Track', ANY],
  [/^list_file$/, 'Maximum Disk Operation Time|Maximum Directory Listing Time', ANY],
  [
    /^fetch_/,
    'Log level when file not found|Log level when permission denied|fetchfiletransfer-notfound-loglevel',
    ANY,
  ],
  [/^tail_file$/, 'File Location|State Location|tailfile-lookup-frequency|Lookup Frequency|Max Buffer Size', ANY],
  [/^tail_file$/, 'tailfile-maximum-age|Maximum Age|pre-allocated-buffer-size', ANY],
  [/^tail_file$/, 'tailfile-recursive-lookup|Recursive Lookup|reread-on-nul|Reread when NUL encountered', OFF],
  [/^tail_file$/, 'Post-Rollover Tail Period', NO_TIME],
  [/^update_attribute$/, 'canonical-value-lookup-cache-size|Cache Value Lookup Cache Size', ANY],
  [/json/, 'Max String Length|Transform Cache Size', ANY],
  [/^jolt/, 'JSON Source', /^FLOW_FILE$/],
  [/^jolt/, 'Retain Unicode Escape Sequences', OFF],
  [/^validate_json$/, 'Schema Access Strategy', /^SCHEMA_CONTENT_PROPERTY$/],
  [/^validate_json$/, 'Schema Name', ANY],
  [/^evaluate_xpath$/, 'Validate DTD|Allow DTD', ANY],
  [/^log_attribute$/, 'attributes-to-log-regex|Attributes to Log Regular Expression', /^\.\*$/],
  [/^merge_content$/, 'mergecontent-metadata-strategy|Metadata Strategy', /^(Do Not Merge Uncommon|Ignore) Metadata$/],
  [/^merge_content$/, 'Tar Modified Time', /^\$\{file\.lastModifiedTime\}$/],
  [/^merge_content$/, 'Bin Termination Check', OFF],
  [/^merge_content$/, 'FlowFile Insertion Strategy', ANY],
  [/^identify_mime_type$/, 'config-strategy', /^Preset$/],
  [/^unpack_content$/, 'Filename Character Set', /^UTF-8$/i],
  [/^unpack_content$/, 'allow-stored-entries-wdd|Allow Stored Entries With Data Descriptor', ANY],
  [/^split_avro$/, 'Split Strategy|Transfer Metadata', /^(Record|true)$/],
  [/^(wait|notify)$/, 'wait-buffer-count|signal-buffer-count|wait-penalty-duration', ANY],
  [/^execute_stream_command$/, 'argumentsStrategy|Command Arguments Strategy', ANY],
  [/sql|database|table_fetch/, 'Fetch Size|Output Batch Size|db-fetch-db-type|db-type|Database Type', ANY],
  [
    /sql|database|table_fetch/,
    'max-batch-size|Maximum Batch Size|table-schema-cache-size|transaction-isolation-level',
    ANY,
  ],
  [/sql|database/, 'dbf-default-precision|dbf-default-scale|Default Decimal Precision|Default Decimal Scale', ANY],
  [/sql|database/, 'auto-commit|Set Auto Commit|database-session-autocommit|Cache Size|Cache Expiration', ANY],
  [/sql|database/, 'quoted-identifiers|quoted-table-identifiers|Quote Column Identifiers|Quote Table Identifiers', ANY],
  [/database/, 'clear-cache-on-enabled|query-timeout|Max Wait Time', /^(true|0\s*[a-z]*)$/],
  [/database/, 'max-frags|Maximum Number of Fragments|allow-multiple-statements|Allow Multiple SQL Statements', OFF],
  [/^put_database_record$/, 'binary-format|Binary String Format', /^UTF-8$/],
  [/^put_database_record$/, 'Column Name Translation Strategy', /^REMOVE_UNDERSCORE$/],
  [/^execute_sql/, 'Content Output Strategy', /^EMPTY$/],
  [/^convert_json_to_sql$/, 'sql-param-attr-prefix|SQL Parameter Attribute Prefix', /^sql$/],
  [/^generate_table_fetch$/, 'Max Wait Time|gen-table-output-flowfile-on-zero-results', /^(false|0\s*[a-z]*)$/],
  [/^put_record$/, 'put-record-include-zero-record-results|Include Zero Record Results', OFF],
  [/^(query|lookup)_record$/, 'cache-schema|record-path-lookup-miss-result-cache-size|Cache Size', ANY],
  [/^query_record$/, 'dbf-default-precision|dbf-default-scale|Default Decimal Precision|Default Decimal Scale', ANY],
  [/^validate_record$/, "coerce-types|Force Types From Reader's Schema", OFF],
  [/^validate_record$/, 'maximum-validation-details-length', ANY],
  [
    /_(reader|writer)$/,
    'cache-size|encoder-pool-size|schema-cache|schema-inference-cache|schema-protocol-version',
    ANY,
  ],
  [/_(reader|writer)$|^validate_record$/, 'schema-text', /^\$\{avro\.schema\}$/],
  [/^csv_/, 'csv-reader-csv-parser|CSV Parser|csv-writer', ANY],
  [/^csv_reader$/, 'Record Separator', /^(\\r)?\\n$/],
  [/^csv_reader$/, 'Trim double quote|csvutils-allow-duplicate-header-names|Allow Duplicate Header Names', /^true$/],
  // NiFi's writer doubles a quote whatever its escape character is.
  [/^csv_record_set_writer$/, 'Escape Character|Trim Fields', /^(\\|true|false)$/],
  [
    /csv.*lookup/,
    'CSV Format|Quote Character|Quote Mode|Escape Character|Trim Fields',
    /^(default|custom|"|MINIMAL|\\|true)$/,
  ],
  [/^json_tree_reader$/, 'schema-application-strategy|Allow Comments', /^(SELECTED_PART|false)$/],
  [/^json_record_set_writer$/, 'compression-format|Allow Scientific Notation', OFF],
  [/^json_record_set_writer$/, 'compression-level', ANY],
  [/^avro_schema_registry$/, 'avro-reg-validated-field-names|Validate Field Names', ANY],
  [
    /^invoke_http$/,
    'Include Date Header|Request Date Header Enabled|Use Chunked Encoding|disable-http2|HTTP/2 Disabled',
    ANY,
  ],
  [/^invoke_http$/, 'Request Chunked Transfer-Encoding Enabled|idle-timeout|max-idle-connections|Proxy Type', ANY],
  [/^invoke_http$/, 'Socket Idle Timeout|Socket Idle Connections|Socket Write Timeout|etag-max-cache-size', ANY],
  [/^invoke_http$/, 'Response Cache Size|Penalize on "No Retry"|Request Failure Penalization Enabled', ANY],
  [/^invoke_http$/, 'set-form-filename|Request Multipart Form-Data Filename Enabled', ANY],
  [/^invoke_http$/, 'Digest Authentication|Request Digest Authentication Enabled|use-etag|Response Cache Enabled', OFF],
  [/^invoke_http$/, 'ignore-response-content|Response Body Ignored|Response Header Request Attributes Prefix', OFF],
  [/^invoke_http$/, 'cookie-strategy|Response Cookie Strategy|Content-Encoding|Request Content-Encoding', /^DISABLED$/],
  [/^invoke_http$/, 'flow-file-naming-strategy|Response FlowFile Naming Strategy', /^RANDOM$/],
  [/^(listen_http|handle_http_request)$/, 'multipart-request-max-size|multipart-read-buffer-size|Maximum Threads', ANY],
  [
    /^(listen_http|handle_http_request)$/,
    'max-thread-pool-size|Maximum Thread Pool Size|Request Header Maximum Size',
    ANY,
  ],
  [/^(listen_http|handle_http_request)$/, 'Max Unconfirmed Flowfile Time', ANY],
  [/^(listen_http|handle_http_request)$/, 'HTTP Protocols|Default URL Character Set', /HTTP_1_1|^UTF-8$/],
  [/^(listen_http|handle_http_request)$/, 'Client Authentication', /^(No Authentication|AUTO|NONE)$/],
  [/^listen_http$/, 'Authorized DN Pattern|Authorized Subject DN Pattern|authorized-issuer-dn-pattern', /^\.\*$/],
  [/^put_email$/, 'SMTP X-Mailer Header', ANY],
  [
    /^put_email$/,
    'SMTP Socket Factory|authorization-mode',
    /^(javax\.net\.ssl\.SSLSocketFactory|password-based-authorization-mode)$/,
  ],
  [/sftp$/, 'Send Keep Alive On Timeout|Use Compression|Remote Poll Batch Size|Disable Directory Listing', ANY],
  [/sftp$/, 'Target System Timestamp Precision|Use Natural Ordering', ANY],
  [/sftp$/, 'Proxy Type|Algorithm Negotiation|follow-symlink', /^(DIRECT|DEFAULT|false)$/],
  [/s3/, 'Multipart Upload AgeOff Interval|Multipart Upload Max Age Threshold|Use Chunked Encoding|list-type', ANY],
  [/s3/, 's3-temporary-directory-multipart|Temporary Directory Multipart State', ANY],
  [/s3/, 'Signer Override|Resource Transfer Source', /^(Default Signature|FLOWFILE_CONTENT)$/],
  [/s3/, 'requester-pays|write-s3-object-tags|write-s3-user-metadata|Write Object Tags|Write User Metadata', OFF],
  [/s3/, 's3-object-remove-tags-prefix|Remove Tag Prefix', OFF],
  [/s3/, 'FullControl User List|Read Permission User List|Write Permission User List|Owner', /^\$\{s3\.[\w.]+\}$/],
  [/s3/, 'Read ACL User List|Write ACL User List|Canned ACL', /^\$\{s3\.[\w.]+\}$/],
  [/^aws/, 'default-credentials|Use Default Credentials|Session Time|Assume Role Session Time', ANY],
  [/^aws/, 'Assume Role STS Region|Assume Role STS Signer Override', ANY],
  [/^aws/, 'anonymous-credentials|Use Anonymous Credentials', OFF],
];

export function isLeftOut(kind: string, key: string, value: string): boolean {
  return LEFT_OUT.some(
    ([kinds, keys, values]) =>
      kinds.test(kind) && values.test(value) && keys.split('|').some((each) => keyOf(each) === keyOf(key)),
  );
}

const SFTP = { strict_host_key_checking: 'false' };
const ALL_INTERFACES = { hostname: '0.0.0.0' };

/** NiFi's defaults, where ours differ. */
export const NIFI_DEFAULTS: Record<string, Record<string, string>> = {
  csv_reader: {
    value_separator: ',',
    escape_character: '\\',
    trim_fields: 'true',
    treat_first_line_as_header: 'false',
  },
  handle_http_request: { listening_port: '80', ...ALL_INTERFACES },
  listen_http: ALL_INTERFACES,
  put_email: { subject: 'Message from NiFi' },
  put_sftp: { ...SFTP, conflict_resolution: 'NONE' },
  get_sftp: SFTP,
  list_sftp: SFTP,
  fetch_sftp: SFTP,
};
