// The cases that need no server.
import { workbook } from '../../tests/support/workbook.ts';

/** A kind, its options, the relationship that leads on, and that route's settings. */
export type Step = [kind: string, options?: object, onward?: string, route?: object];

export interface Case {
  name: string;
  /** How many of `unit` the larger input has. */
  size: number;
  unit: string;
  steps(size: number): Step[];
  files?(size: number): Record<string, string | Buffer> | Promise<Record<string, string | Buffer>>;
  connections?: object;
  /** Feeds a listener. The run lasts until the file out/done exists. */
  drive?(size: number): Promise<void>;
}

export const SERVICES: Record<string, object> = {
  from_csv: { csv_reader: {} },
  from_json: { json_tree_reader: {} },
  to_json: { json_record_set_writer: {} },
  to_avro: { avro_record_set_writer: {} },
  cities: { simple_key_value_lookup_service: { properties: { c1: 'Oslo', c2: 'Lima' } } },
};

export const times = <Value>(count: number, make: (index: number) => Value): Value[] =>
  Array.from({ length: count }, (_, index) => make(index));
const order = (id: number) => ({
  id,
  city: `c${id % 7}`,
  total: ((id * 7919) % 100_000) / 100,
  note: id % 3 ? `note, número ${id}` : null,
});
const jsonLines = (count: number) => times(count, (id) => `${JSON.stringify(order(id))}\n`).join('');
const csv = (count: number) =>
  `id,city,total,note\n${times(count, order)
    .map(({ id, city, total, note }) => `${id},${city},${total},${note ? `"${note}"` : ''}\n`)
    .join('')}`;

const GET: Step = ['get_file', { input_directory: 'in', settle_time: 0 }];
export const NAME: Step = ['update_attribute', { properties: { filename: '${uuid}' } }];
const RECORDS = { record_reader: 'from_csv', record_writer: 'to_json' };
const nameOf = (steps: Step[]) => [...new Set(steps.map(([kind]) => kind))].join(', ');

/** One file of `size` rows. */
export function rows(size: number, steps: Step[], content: (size: number) => string | Buffer = csv): Case {
  return {
    name: nameOf(steps),
    size,
    unit: 'row',
    steps: () => [GET, ...steps],
    files: (count) => ({ 'in/a': content(count) }),
  };
}

/** `size` items, each a line of JSON. */
export function items(size: number, steps: Step[], content = jsonLines): Case {
  const split: Step = ['split_text', { line_split_count: 1 }, 'splits'];
  return { ...rows(size, [split, ...steps], content), name: nameOf(steps), unit: 'item' };
}

const named = (name: string, test: Case): Case => ({ ...test, name });
const inFiles = (size: number, steps: Step[], content: string): Case => ({
  name: nameOf(steps),
  size,
  unit: 'file',
  steps: () => steps,
  files: (count) => Object.fromEntries(times(count, (index) => [`in/${index}`, content])),
});
const withFiles = (test: Case, files: Record<string, string>): Case => ({
  ...test,
  files: (size) => ({ ...test.files(size), ...files }),
});

export const MAIL =
  'From: a@example.com\r\nSubject: Order\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Disposition: attachment; filename=a.txt\r\n\r\ntext\r\n--b--\r\n';
const KEY = '${fragment.index}';
const SHUFFLE: Step = [
  'update_attribute',
  { properties: { priority: '${fragment.index:multiply(7919):mod(10007)}' } },
  'success',
  { prioritize: 'priority', back_pressure: 0 },
];
const DEFRAGMENT: Step = ['merge_content', { merge_strategy: 'Defragment' }];
const SCHEMA = JSON.stringify({
  type: 'record',
  name: 'r',
  fields: [
    { name: 'id', type: 'long' },
    { name: 'total', type: 'double' },
  ],
});
const packing = (merge_format: string, size: number) =>
  named(
    `merge_content, unpack_content: ${merge_format}`,
    items(size, [NAME, ['merge_content', { merge_format }, 'merged'], ['unpack_content']]),
  );

export const localCases: Case[] = [
  named('split_text, funnel: the floor of items', items(100_000, [['funnel']])),
  items(50_000, [
    ['update_attribute', { properties: { odd: '${fragment.index:mod(2)}' } }],
    ['route_on_attribute', { properties: { odd: '${odd:equals(1)}' } }, 'odd'],
    ['distribute_load', { number_of_relationships: 2 }],
  ]),
  items(50_000, [
    ['route_on_content', { match_requirement: 'content must contain match', properties: { some: 'c[12]' } }],
  ]),
  items(50_000, [['extract_text', { properties: { city: '"city":"(\\w+)"' } }]]),
  items(50_000, [['evaluate_json_path', { destination: 'flowfile-attribute', properties: { city: '$.city' } }]]),
  items(30_000, [['attributes_to_json'], ['attributes_to_csv']]),
  items(30_000, [
    ['jolt_transform_json', { jolt_transform: 'shift', jolt_specification: '{"city": "place.name", "*": "&"}' }],
  ]),
  items(30_000, [['validate_json', { json_schema: '{"type": "object", "required": ["id"]}' }]]),
  items(5000, [['evaluate_xpath', { destination: 'flowfile-attribute', properties: { id: '/o/@id' } }]], (count) =>
    times(count, (id) => `<o id="${id}"><a>x</a></o>\n`).join(''),
  ),
  items(30_000, [['cryptographic_hash_content']]),
  items(5000, [['identify_mime_type']]),
  items(3000, [['compress_content', { compression_format: 'gzip' }]]),
  items(10_000, [['log_message', { log_message: KEY }], ['log_attribute']]),
  items(30_000, [
    ['control_rate', { rate_control_criteria: 'flowfile count', maximum_rate: 1e9 }],
    ['retry_flow_file'],
  ]),
  items(20_000, [['detect_duplicate', { cache_entry_identifier: KEY }]]),
  items(20_000, [
    ['put_distributed_map_cache', { cache_entry_identifier: KEY }],
    ['fetch_distributed_map_cache', { cache_entry_identifier: KEY }],
  ]),
  items(20_000, [
    ['notify', { release_signal_identifier: KEY }],
    ['wait', { release_signal_identifier: KEY, wait_mode: 'keep' }],
  ]),
  withFiles(items(30_000, [['script', { file: 'a.mjs' }]]), {
    'a.mjs': 'export default (item) => ({ content: item.json().city });',
  }),
  withFiles(items(30, [['run_workflow', { workflow: 'w' }]]), {
    'millrace.yaml': '{}',
    'workflows/w.yaml': '{workflow: w, tasks: {a: {decision: "1 = 1"}}}',
  }),
  items(60, [['execute_stream_command', { command_path: 'cat' }]]),
  named('merge_content: one Defragment', items(100_000, [DEFRAGMENT])),
  named('a prioritized queue', items(60_000, [SHUFFLE, ['funnel']])),
  packing('TAR', 2000),
  packing('ZIP', 500),
  packing('FlowFile Stream, v3', 10_000),
  items(1500, [['merge_record', { record_reader: 'from_json', record_writer: 'to_json' }]]),
  named(
    'convert_record: small items',
    items(1500, [['convert_record', { record_reader: 'from_json', record_writer: 'to_json' }]]),
  ),
  rows(100_000, [['convert_record', RECORDS]]),
  rows(100_000, [
    ['query_record', { ...RECORDS, properties: { rows: 'SELECT city, sum(total) FROM FLOWFILE GROUP BY city' } }],
  ]),
  rows(100_000, [['split_record', { ...RECORDS, records_per_split: 100 }]]),
  rows(50_000, [['update_record', { ...RECORDS, properties: { '/city': '${field.value:toUpper()}' } }]]),
  rows(30_000, [
    [
      'lookup_record',
      { ...RECORDS, lookup_service: 'cities', result_recordpath: '/name', properties: { key: '/city' } },
    ],
  ]),
  rows(30_000, [['validate_record', { ...RECORDS, schema_text: SCHEMA }]]),
  rows(20_000, [
    ['convert_record', { ...RECORDS, record_writer: 'to_avro' }],
    ['split_avro', { output_size: 100 }, 'split'],
    ['convert_avro_to_json'],
  ]),
  rows(20_000, [['convert_excel_to_csv_processor']], (count) =>
    workbook({ S: times(count, (id) => [id, `c${id}`, ['date', 40_000 + (id % 999)]]) }),
  ),
  rows(50_000, [['split_json', { jsonpath_expression: '$' }]], (count) => JSON.stringify(times(count, order))),
  rows(100_000, [['split_content', { byte_sequence: '0a' }]]),
  rows(100_000, [
    ['replace_text', { search_value: 'c(\\d)', replacement_value: 'city $1' }],
    ['route_text', { matching_strategy: 'Contains', properties: { one: 'city 1' } }],
  ]),
  { ...rows(300_000, []), name: 'tail_file', steps: () => [['tail_file', { files_to_tail: 'in/a' }]] },
  {
    name: 'execute_process',
    size: 1_000_000,
    unit: 'row',
    steps: (size) => [['execute_process', { command: 'seq', command_arguments: `${size}` }]],
  },
  {
    name: 'generate_flow_file',
    size: 50_000,
    unit: 'item',
    steps: (size) => [['generate_flow_file', { file_size: '100 B', batch_size: size }]],
  },
  inFiles(2000, [GET, ['put_file', { directory: 'out' }]], 'x'.repeat(1000)),
  inFiles(
    2000,
    [
      ['list_file', GET[1]],
      ['fetch_file', { completion_strategy: 'Delete File' }],
    ],
    'x'.repeat(1000),
  ),
  named(
    'extract_email_headers, extract_email_attachments',
    inFiles(300, [GET, ['extract_email_headers'], ['extract_email_attachments']], MAIL),
  ),
];
