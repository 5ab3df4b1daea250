import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import avsc from 'avsc';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { convert, errorOf, schema, texts, withRecords } from './record-support.ts';

const EXACT_CSV = `id,zip,price,big,day,us_day,at,note,flag
1,01234,1234567890123456.78,12345678901234567890123456789012345678901,2024-02-29,03/04/2024,2024-01-01 10:00:00.500+02:00," a, ""b"" ",true
9223372036854775807,00000,0.10,-1,0001-01-01,13/04/2024,2024-01-01T10:00:00Z,C:\\temp,false
,,,,,,,"",
`;

describe('values stay as they are', () => {
  test('from CSV to JSON', async () => {
    const { text, attributes } = await convert('csv', 'json', EXACT_CSV);
    expect(text).toContain(
      '[{"id":1,"zip":"01234","price":1234567890123456.78,"big":12345678901234567890123456789012345678901,"day":"2024-02-29","us_day":"03/04/2024","at":"2024-01-01 10:00:00.500+02:00","note":" a, \\"b\\" ","flag":true},{"id":9223372036854775807,',
    );
    expect(text).toContain('"note":"","flag":null}]');
    expect(attributes).toMatchObject({ 'record.count': '3', 'mime.type': 'application/json' });
  });

  test.each(['csv', 'json', 'avro'])('from CSV to %s and back', async (format) => {
    const there = await convert('csv', format, EXACT_CSV);
    expect((await convert(format, 'csv', there.bytes)).text).toBe(EXACT_CSV);
  });

  test.each(['json', 'avro'])('nested and mixed JSON, through %s', async (format) => {
    const json =
      '[{"2":1,"a b":{"list":[1.25,null,123456789012345678901.50],"deep":{"x":"é\\n😀"}},"mixed":7},{"2":2,"a b":null,"mixed":"seven"}]';
    const there = await convert('json', format, json);
    expect((await convert(format, 'json', there.bytes)).text).toBe(json);
  });

  test('any text, through every format', async () => {
    const rows = fc.sample(
      fc.record({ a: fc.string({ unit: 'binary' }), b: fc.option(fc.string()), n: fc.integer() }),
      { seed: 5, numRuns: 300 },
    );
    rows.unshift({ a: 'the first row', b: null, n: 0 });
    const csv = await convert('json', 'csv', JSON.stringify(rows));
    const avro = await convert('csv', 'avro', csv.bytes);
    expect(JSON.parse((await convert('avro', 'json', avro.bytes)).text)).toEqual(rows);
  });

  test('a decimal far down a large item decides its column', async () => {
    const { bytes } = await convert('csv', 'avro', `n,t\n${'1,some text\n'.repeat(60_000)}1.5,x\n`);
    expect((await convert('avro', 'csv', bytes)).text.slice(-20)).toBe('1.0,some text\n1.5,x\n');
  });
});

describe('CSV', () => {
  test.each([
    ['semicolons and CRLF', {}, 'a;b\r\n1;x\r\n'],
    ['a byte order mark and an empty line', {}, '\ufeffa,b\n\n1,x'],
    ['a title', {}, 'Report\n\na,b\n1,x\n'],
    ['spaces after commas', {}, 'a, b\n1, x\n'],
    ['trimming', { trim_fields: true }, 'a,b\n 1 , x \n'],
    ['comments', { comment_marker: '#' }, '# made today\na,b\n#2,y\n1,x\n'],
    ['tabs', { value_separator: '\\t' }, 'a\tb\n1\tx\n'],
    ['UTF-16', { character_set: 'UTF-16LE' }, Buffer.from('a,b\n1,x\n', 'utf16le')],
    ['a schema and a header', { schema_text: schema({ a: 'int', b: 'string' }) }, 'B,A\nx,1\n'],
    ['a schema and no header', { schema_text: schema({ a: 'int', b: 'string' }) }, '1,x\n'],
    [
      'a header that is ignored',
      {
        schema_text: schema({ a: 'int', b: 'string' }),
        treat_first_line_as_header: true,
        ignore_csv_header_column_names: true,
      },
      'p,q\n1,x\n',
    ],
  ])('reads %s', async (_, options, content) => {
    expect(await convert({ csv_reader: options }, 'json', content)).toMatchObject({ text: '[{"a":1,"b":"x"}]' });
  });

  test('a ragged row fails the whole item, which keeps its content', async () => {
    const content = 'a,b\n1,x\n2\n3,z\n';
    const out = await withRecords({ convert_record: { record_reader: 'csv', record_writer: 'to_json' } }, [
      { content, attributes: { filename: 'in.csv' } },
    ]);
    expect(texts(out.failure)).toEqual([content]);
    expect(out.failure[0].attributes['record.error.message']).toMatch(/^in.csv, line 3: /);
  });

  test.each([
    [{ quote_mode: 'ALL' }, '"a","b"\n"1","x;""y"\n"2",\n'],
    [{ value_separator: ';', include_header_line: false }, '1;"x;""y"\n2;\n'],
    [{ record_separator: '\\r\\n', null_string: 'NULL', escape_character: '\\' }, 'a,b\r\n1,"x;\\"y"\r\n2,NULL\r\n'],
  ])('writes with %j', async (options, csv) => {
    expect((await convert('json', { csv_record_set_writer: options }, '[{"a":1,"b":"x;\\"y"},{"a":2}]')).text).toBe(
      csv,
    );
  });

  test('refuses to write a value that would break its row', async () => {
    const { error } = await convert('json', { csv_record_set_writer: { quote_mode: 'NONE' } }, '{"a":"x,y"}');
    expect(error).toContain('cannot be written without quotes');
  });

  test('reads and writes dates by pattern', async () => {
    const reader = { csv_reader: { date_format: 'dd/MM/yyyy', timestamp_format: 'dd/MM/yyyy HH:mm' } };
    const writer = { csv_record_set_writer: { date_format: 'MMM d yyyy' } };
    const { text } = await convert(reader, writer, 'day,at,other\n03/04/2024,03/04/2024 10:30,31/02/2024\n');
    expect(text).toBe('day,at,other\nApr 3 2024,2024-04-03T10:30:00,31/02/2024\n');
  });
});

describe('JSON', () => {
  test.each([
    [{}, '{\n "a": 1\n}\n{"a": 2}{"a":3}', '[{"a":1},{"a":2},{"a":3}]'],
    [{}, '{"a":[1]}{"a":[\r\n2]}[{"a":[]}][{}]', '[{"a":[1]},{"a":[2]},{"a":[]},{"a":null}]'],
    [{}, ' [ ] ', '[]'],
    [{}, '', '[]'],
    [{}, '[{},{}]', '[{},{}]'],
    [{}, '{"id":1,"lines":[ {"a": 1} ]}', '[{"id":1,"lines":[{"a":1}]}]'],
    [{ starting_field_name: 'rows' }, '{"note":"rows","page":{"rows":[{"a":1},{"a":2}]},"n":2}', '[{"a":1},{"a":2}]'],
  ])('reads with %j: %j', async (options, content, json) => {
    expect(await convert({ json_tree_reader: options }, 'json', content)).toMatchObject({ text: json });
  });

  test.each(['[{"a":1},{"a":', '[{"a":1}', '[{"a":1} {"a":2}]', '[1,2]', '{"a":1 2}', '{"a":{"b":}}', 'a,b'])(
    'refuses %s',
    async (content) => {
      expect((await convert('json', 'csv', content)).error).toMatch(/line 1|record \d/);
    },
  );

  test.each([
    [{ output_grouping: 'output-oneline' }, '{"a":1,"b":null}\n{"a":2,"b":null}'],
    [{ suppress_null_values: 'always-suppress' }, '[{"a":1},{"a":2}]'],
    [{ suppress_null_values: 'suppress-missing' }, '[{"a":1,"b":null},{"a":2}]'],
    [{ pretty_print_json: true }, '[ {\n  "a" : 1,\n  "b" : null\n}, {\n  "a" : 2,\n  "b" : null\n} ]'],
  ])('writes with %j', async (options, json) => {
    expect((await convert('json', { json_record_set_writer: options }, '[{"a":1,"b":null},{"a":2}]')).text).toBe(json);
  });
});

describe('schemas', () => {
  const decimal = { type: 'bytes', logicalType: 'decimal', precision: 5, scale: 2 };
  const millis = { type: 'long', logicalType: 'timestamp-millis' };

  test.each([
    ['int', '1.5'],
    ['int', '2147483648'],
    [decimal, '1.005'],
    [decimal, '1000'],
    [millis, '2024-01-01T00:00:00.000001Z'],
    [{ type: 'int', logicalType: 'date' }, '2023-02-29'],
    [{ type: 'enum', name: 'e', symbols: ['A'] }, 'B'],
  ])('%j does not round or cut %s', async (type, value) => {
    const { error } = await convert({ csv_reader: { schema_text: schema({ v: type }) } }, 'json', `v\n${value}\n`);
    expect(error).toContain(`Record 1: "${value}" in the field "v" is not exactly`);
  });

  test('come from a registry by an attribute, and go on as one', async () => {
    const services = {
      schemas: { avro_schema_registry: { properties: { order: schema({ id: 'string', at: millis }) } } },
      reader: { json_tree_reader: { schema_access_strategy: 'schema-name', schema_registry: 'schemas' } },
      writer: { json_record_set_writer: { schema_write_strategy: 'full-schema-attribute' } },
    };
    const items = ['order', 'ordr'].map((name) => ({
      content: '{"id":7,"at":1500}',
      attributes: { 'schema.name': name },
    }));
    const out = await withRecords({ convert_record: { record_reader: 'reader', record_writer: 'writer' } }, items, {
      services,
    });
    expect(texts(out.success)).toEqual(['[{"id":"7","at":"1970-01-01T00:00:01.500Z"}]']);
    expect(out.success[0].attributes['avro.schema']).toBe(schema({ id: 'string', at: millis }));
    expect(errorOf(out.failure)).toContain('Did you mean "order"?');
  });

  test('a bad one is a definition error', async () => {
    await expect(convert({ csv_reader: { schema_text: schema({ a: 'strng' }) } }, 'json', '')).rejects.toThrow(
      'unknown type "strng"',
    );
  });
});

describe('Avro agrees with another implementation', () => {
  const type = schema({
    id: 'long',
    ratio: 'float',
    name: ['null', 'string'],
    kind: { type: 'enum', name: 'kind', symbols: ['A', 'B'] },
    tags: { type: 'map', values: { type: 'array', items: 'int' } },
    day: { type: 'int', logicalType: 'date' },
    price: { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 },
    next: ['null', 'row'],
  });
  const row = {
    id: -(2 ** 40),
    ratio: 0.5,
    name: 'é',
    kind: 'B',
    tags: { k: [1, -2] },
    day: -1,
    price: Buffer.of(0xff, 0x7f),
    next: null,
  };
  const json =
    '{"id":-1099511627776,"ratio":0.5,"name":"é","kind":"B","tags":{"k":[1,-2]},"day":"1969-12-31","price":-1.29,"next":null}';
  const theirs = (rows, codec = 'null') =>
    buffer(Readable.from(rows).pipe(new avsc.streams.BlockEncoder(JSON.parse(type), { codec })));

  test.each(['null', 'deflate'])('with the codec %s', async (codec) => {
    expect((await convert('avro', 'json', await theirs([row, row], codec))).text).toBe(`[${json},${json}]`);
    const writer = {
      avro_record_set_writer: { schema_text: type, compression_format: codec === 'null' ? 'NONE' : codec },
    };
    const { bytes } = await convert('json', writer, json);
    expect(await Readable.from([bytes]).pipe(new avsc.streams.BlockDecoder()).toArray()).toEqual([row]);
  });

  test('snappy and bare records are read back', async () => {
    for (const options of [{ compression_format: 'SNAPPY' }, { schema_write_strategy: 'no-schema' }]) {
      const { bytes } = await convert('json', { avro_record_set_writer: { schema_text: type, ...options } }, json);
      expect((await convert({ avro_reader: { schema_text: type } }, 'json', bytes)).text).toBe(`[${json}]`);
    }
  });

  test('a file that is cut short fails', async () => {
    expect((await convert('avro', 'json', (await theirs([row, row])).subarray(0, -20))).error).toContain('cut short');
  });

  test('convert_avro_to_json gives {} for none, an object for one and an array for more', async () => {
    const none = (await convert('json', { avro_record_set_writer: { schema_text: type } }, '[]')).bytes;
    const out = await withRecords({ convert_avro_to_json: {} }, [none, await theirs([row]), await theirs([row, row])]);
    expect(texts(out.success)).toEqual(['{}', json, `[${json},${json}]`]);
  });

  test('split_avro keeps the schema', async () => {
    const out = await withRecords({ split_avro: { output_size: 2 } }, [await theirs([row, row, row])]);
    const parts = out.split.map(({ bytes }) => Readable.from([bytes]).pipe(new avsc.streams.BlockDecoder()).toArray());
    expect(await Promise.all(parts)).toEqual([[row, row], [row]]);
  });
});

describe('CSV as people save it', () => {
  const [head, rows] = ['id,name,total\n', '1,a,1.5\n2,b,2.5\n3,c,3.5\n'];

  test('empty rows are no records, unless a record writer made them', async () => {
    const clean = await convert('csv', 'json', head + rows);
    expect((await convert('csv', 'json', `Sales,,\n,,\n${head},,\n${rows} , ,\n`)).text).toBe(clean.text);
    const { text: content, attributes } = await convert('json', 'csv', '[{"a":1,"b":2},{"a":null,"b":null}]');
    expect((await convert('csv', 'json', { content, attributes })).text).toBe('[{"a":1,"b":2},{"a":null,"b":null}]');
  });

  test.each([
    [`${head}${rows}Total,,7.5\n`, { footer_rows: 1 }],
    [`${head},,(EUR)\n${rows}`, { subheader_rows: 1 }],
    [rows, { header: false }],
  ])('%j is refused, naming %j', async (content, csv_reader) => {
    expect((await convert('csv', 'json', content)).error).toContain(`"${Object.keys(csv_reader)}: `);
    expect((await convert({ csv_reader }, 'json', content)).attributes['record.count']).toBe('3');
  });

  test('a decimal comma is read when the reader is told of it', async () => {
    const { text } = await convert({ csv_reader: { decimal: ',' } }, 'json', 'a;b\nx;1,50\ny;2,25\n');
    expect(text).toBe('[{"a":"x","b":1.50},{"a":"y","b":2.25}]');
  });

  test('numbers are respelt and dates passed on, unless the spelling is to be kept', async () => {
    const csv = 'a;b\n01/02/2024;1,50\n03/04/2024;2,25\n';
    const first = async (options) => JSON.parse((await convert({ csv_reader: options }, 'json', csv)).text)[0];
    expect(await first({})).toEqual({ a: '01/02/2024', b: 1.5 });
    expect(await first({ trim_fields: true })).toEqual({ a: '01/02/2024', b: 1.5 });
    expect(await first({ decimal: ',', schema_text: schema({ a: 'string', b: 'double' }) })).toMatchObject({ b: 1.5 });
    expect(await first({ keep_spelling: true })).toEqual({ a: '01/02/2024', b: '1,50' });
  });

  test('a large item, which is read in place, fares the same', async () => {
    const half = `1,${'n'.repeat(1000)},1.5\n`.repeat(4300);
    const properties = { all: 'SELECT count(*) AS n FROM FLOWFILE' };
    const out = await withRecords({ query_record: { record_reader: 'csv', record_writer: 'to_json', properties } }, [
      `${head}${half},,\n${half}`,
      `${head}${half}${half}Total,,9\n`,
    ]);
    expect(out.all.map(({ text }) => text)).toEqual(['[{"n":8600}]']);
    expect(out.failure[0].attributes['error.message']).toContain('totals');
  });
});

test('rows written to Avro from their bytes read back the same, at the edges of each size', async () => {
  const edges = [0, 7, 8, 15, 16, 23, 31, 32, 47, 49, 53, 60].flatMap((bits) => {
    const power = 2n ** BigInt(bits);
    return [power - 1n, power, -power, -power - 1n];
  });
  const cents = (units) => String(units).replace(/\d+/, (digits) => digits.padStart(3, '0').replace(/..$/, '.$&'));
  const days = ['0001-01-01', '0100-03-01', '1969-12-31', '2024-02-29', '9999-12-31', ''];
  const notes = ['é', '"a ""b"""', '""', ''];
  const rows = edges.map(
    (n, at) => `${n},${BigInt.asIntN(32, n)},${cents(n)},${days[at % 6]},${notes[at % 4]},${at % 3 === 0}\n`,
  );
  const csv = `long,int,money,day,note,flag\n${rows.join('')}`;
  expect((await convert('avro', 'csv', (await convert('csv', 'avro', csv)).bytes)).text).toBe(csv);
});
