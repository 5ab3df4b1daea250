// The processors and services that reach the world only through databases and paths, which a test replaces.
// Any other kind needs a stand-in, so one that is missing here is never run by mistake.
import type { Processor } from '../../flow/processor.ts';

const CONTAINED_KINDS: ReadonlySet<string> = new Set(
  `attributes_to_csv attributes_to_json compress_content control_rate convert_avro_to_json
  convert_excel_to_csv_processor convert_json_to_sql convert_record cryptographic_hash_content detect_duplicate
  distribute_load evaluate_json_path evaluate_xpath execute_sql execute_sql_record extract_email_attachments
  extract_email_headers extract_text fetch_distributed_map_cache fetch_file funnel generate_flow_file
  generate_table_fetch get_file identify_mime_type input_port jolt_transform_json list_database_tables list_file
  log_attribute log_message lookup_record merge_content merge_record notify output_port put_database_record
  put_distributed_map_cache put_email put_file put_record put_sql query_database_table query_database_table_record
  query_record replace_text retry_flow_file route_on_attribute route_on_content route_text run_workflow split_avro
  split_content split_json split_record split_text tail_file unpack_content update_attribute update_record
  validate_json validate_record wait

  avro_reader avro_record_set_writer avro_schema_registry aws_credentials_provider_controller_service csv_reader
  csv_record_lookup_service csv_record_set_writer database_record_lookup_service database_record_sink
  json_record_set_writer json_tree_reader logging_record_sink simple_csv_file_lookup_service
  simple_database_lookup_service simple_key_value_lookup_service standard_http_context_map`.split(/\s+/),
);

export function isContained(declaration: Pick<Processor, 'kind' | 'isContained'>): boolean {
  return declaration.isContained ?? CONTAINED_KINDS.has(declaration.kind);
}
