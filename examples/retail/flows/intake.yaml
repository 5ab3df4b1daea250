flow: intake
description: Accept each customer file whose every row fits the schema. Any other goes to refused/, as it came.
enabled: false # The daily workflow drains it, so a server does not keep it running.
services:
  customers:
    csv_reader:
      schema_access_strategy: schema-text-property
      treat_first_line_as_header: true
      schema_text: |
        {"type": "record", "name": "customer", "fields": [
          {"name": "customer_id", "type": "int"},
          {"name": "name", "type": "string"},
          {"name": "region", "type": "string"}]}
  csv:
    csv_record_set_writer:
processors:
  arrive:
    get_file: { input_directory: inbox }
    routes: { success: check }
  check:
    convert_record: { record_reader: customers, record_writer: csv }
    routes: { success: accept, failure: set_aside }
  accept:
    put_file: { directory: accepted, conflict_resolution_strategy: replace }
    routes: { success: end }
  set_aside:
    put_file: { directory: refused, conflict_resolution_strategy: replace }
    routes: { success: end }
