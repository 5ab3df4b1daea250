const SFTP = { strict_host_key_checking: 'false' };
const ALL_INTERFACES = { hostname: '0.0.0.0' };

/** NiFi's defaults, where ours differ. */
export const NIFI_DEFAULTS: Record<string, Record<string, string>> = {
  csv_reader: {
    value_separator: ',',
    escape_character: '\\',
    trim_fields: 'true',
    keep_spelling: 'true',
    treat_first_line_as_header: 'false',
  },
  handle_http_request: { listening_port: '80', client_authentication: 'NONE', ...ALL_INTERFACES },
  convert_excel_to_csv_processor: { format_cell_values: 'false' },
  listen_http: ALL_INTERFACES,
  consume_pop3: { use_ssl: 'false' },
  put_email: { subject: 'Message from NiFi' },
  put_sftp: { ...SFTP, conflict_resolution: 'NONE' },
  get_sftp: SFTP,
  list_sftp: SFTP,
  fetch_sftp: SFTP,
};
