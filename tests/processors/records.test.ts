import { describe, expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { errorOf, schema, texts, withRecords } from './record-support.ts';

const CSV_TO_JSON = { record_reader: 'csv', record_writer: 'to_json' };
const JSON_TO_JSON = { record_reader: 'json', record_writer: 'to_json' };

describe('query_record', () => {
  const query = (sql, items, options = CSV_TO_JSON, rest = {}) =>
    withRecords({ query_record: { ...options, properties: { rows: sql } } }, items, rest);

  test('gives each result its relationship, and keeps values exact', async () => {
    const big = '1'.repeat(45);
    const csv = `zip,total,big\n01234,1234567890123456.78,${big}\n00001,0.10,2\n00001,0.20,3\n`;
    const properties = {
      large: 'SELECT * FROM FLOWFILE WHERE total > 100;',
      sums: 'select zip, sum(total) as total from flowfile group by zip order by zip',
      none: 'SELECT zip FROM FLOWFILE WHERE false',
    };
    const out = await withRecords(
      { query_record: { ...CSV_TO_JSON, include_zero_record_flowfiles: false, properties } },
      [csv],
    );
    expect(Object.keys(out).sort()).toEqual(['large', 'original', 'sums']);
    expect(texts(out.large)).toEqual([`[{"zip":"01234","total":1234567890123456.78,"big":${big}}]`]);
    expect(texts(out.sums)).toEqual(['[{"zip":"00001","total":0.30},{"zip":"01234","total":1234567890123456.78}]']);
    expect(out.sums[0].attributes).toMatchObject({ 'QueryRecord.Route': 'sums', 'record.count': '2' });
  });

  test('follows items of changing shapes, empty ones included', async () => {
    const items = ['n,t\n5,a\n', 'n,t\n7,b\n', 't,n\nc,1.5\n', 'n,t\n,d\n', 'n,t\n', '', 'n,t\n9,e\n'];
    const out = await query('SELECT n, t FROM FLOWFILE WHERE n > 1', items);
    expect(texts(out.rows)).toEqual([
      '[{"n":5,"t":"a"}]',
      '[{"n":7,"t":"b"}]',
      '[{"n":1.5,"t":"c"}]',
      '[]',
      '[]',
      '[]',
      '[{"n":9,"t":"e"}]',
    ]);
  });

  test('follows a RecordPath with a filter', async () => {
    const sql = `SELECT RPATH_STRING(o, '/lines[*][./qty > 1]/sku') AS sku, RPATH_LONG(o, '/lines[-1]/qty') AS qty FROM FLOWFILE`;
    const lines = '[{"sku":"a","qty":1},{"sku":"b","qty":9007199254740993}]';
    const out = await query(sql, [`[{"o":{"lines":${lines}}},{"o":{"lines":[]}},{"o":null}]`], JSON_TO_JSON);
    expect(texts(out.rows)).toEqual([
      '[{"sku":"b","qty":9007199254740993},{"sku":null,"qty":null},{"sku":null,"qty":null}]',
    ]);
  });

  test('computes with numbers and dates however the file spells them', async () => {
    const clean = 'day,amount\n2024-01-31,10.25\n2023-02-15,1210.50\n2024-03-20,9.50\n';
    const out = await query("SELECT * FROM FLOWFILE WHERE day > DATE '2024-01-01' ORDER BY amount", [
      clean,
      'day;amount\n31.01.2024;10,25\n15.02.2023;1.210,50\n20.03.2024;9,50\n',
      'day,amount\n01/31/2024,10.25\n02/15/2023,"1,210.50"\n03/20/2024,9.50\n',
      clean.replaceAll('\n', ',\n'),
      'day,amount\n01/02/2024,1\n',
    ]);
    expect(texts(out.rows)).toEqual(
      Array(4).fill('[{"day":"2024-03-20","amount":9.50},{"day":"2024-01-31","amount":10.25}]'),
    );
    expect(errorOf(out.failure)).toMatch(/line 2.*ambiguous.*"date_format" on the reader to dd\/MM\/yyyy/);
  });

  test('reaches nested fields', async () => {
    const sql =
      "SELECT who, RPATH_STRING(who, '/tags[1]') AS tag, [id, id] AS twice FROM FLOWFILE WHERE RPATH_INT(who, '/age') > 30";
    const out = await query(
      sql,
      ['[{"id":1,"who":{"age":41,"tags":["a","b"]}},{"id":2,"who":{"age":3}}]'],
      JSON_TO_JSON,
    );
    expect(texts(out.rows)).toEqual(['[{"who":{"age":41,"tags":["a","b"]},"tag":"b","twice":[1,1]}]']);
  });

  test('keeps an attribute as a value', async () => {
    const items = ["x' OR '1'='1", "O'Neil"].map((name) => ({
      content: "name\nO'Neil\nother\n",
      attributes: { name, n: '1' },
    }));
    const out = await query("SELECT * FROM FLOWFILE WHERE name = '${name}' LIMIT ${n}", items);
    expect(texts(out.rows)).toEqual(['[]', `[{"name":"O'Neil"}]`]);
  });

  test.each([
    "SELECT * FROM read_csv('FOLDER/private.csv')",
    "SELECT * FROM 'FOLDER/private.csv'",
    "SELECT (SELECT content FROM read_text('FOLDER/private.csv')) FROM FLOWFILE",
    `SELECT * FROM "FOLDER/private.csv" p, (WITH "FOLDER/private.csv" AS (SELECT 1) SELECT 1) q`,
    "COPY (SELECT * FROM FLOWFILE) TO 'FOLDER/copy.csv'",
    "SELECT 1; COPY (SELECT 1) TO 'FOLDER/copy.csv'",
    'SET enable_external_access = true',
  ])('refuses %s', async (sql) => {
    const folder = project({ 'private.csv': 'secret\n1\n' });
    const out = await query(sql.replaceAll('FOLDER', folder.root), ['a\n1\n'], CSV_TO_JSON, { folder });
    expect(Object.keys(out)).toEqual(['failure']);
    expect(errorOf(out.failure)).toMatch(/cannot read|one SELECT|Permission Error/);
    expect(folder.has('copy.csv')).toBe(false);
  });

  test.each([
    ['plain rows', '', '5'],
    ['a late decimal', '0.5,late,x\n', '5.5'],
    ['a late code, which makes its column text', '007,late,x\n', '"5"'],
    ['a late CRLF', '1,late,x\r\n', '6'],
    ['a late line break', '1,"two\nlines",x\n', '6'],
    ['a late empty line', '\n1,after,x\n', '6'],
  ])('reads a large item with %s', async (_, tail, sum) => {
    const csv = `n,t,pad\n5,first,x\n${`0,filler,${'x'.repeat(200)}\n`.repeat(45_000)}${tail}`;
    const out = await query(`SELECT ${sum.startsWith('"') ? 'max' : 'sum'}(n) AS n FROM FLOWFILE`, [csv]);
    expect(texts(out.rows)).toEqual([`[{"n":${sum}}]`]);
  });

  test.each([
    ["SELECT n FROM FLOWFILE WHERE t = 'late'", '[{"n":"007"}]'],
    ['SELECT t FROM FLOWFILE WHERE TRY(n::INT) = 7', '[{"t":"late"}]'],
  ])('a late code in a large item is seen by %s', async (sql, result) => {
    const csv = `n,t,pad\n${`0,filler,${'x'.repeat(200)}\n`.repeat(45_000)}007,late,x\n1,last,x\n`;
    expect(texts((await query(sql, [csv])).rows)).toEqual([result]);
  });

  test.each(['1,short', '1,too,many,fields', '1,stray,comma,', '1,"open,x'])(
    'fails a large item that ends in %s',
    async (tail) => {
      const csv = `n,t,pad\n${`0,filler,${'x'.repeat(200)}\n`.repeat(45_000)}${tail}\n`;
      expect(errorOf((await query('SELECT sum(n) FROM FLOWFILE', [csv])).failure)).toContain('line 45002');
    },
  );
});

test('split_record numbers its parts from 0, and gives none if a record is bad', async () => {
  const options = { record_reader: 'csv', record_writer: 'to_csv', records_per_split: '${size}' };
  const items = ['a,b\n1,"x\ny"\n2,\n3,z\n', 'a,b\n1,x\n2,y\n3\n'].map((content) => ({
    content,
    attributes: { size: '2' },
  }));
  const out = await withRecords({ split_record: options }, items);
  expect(texts(out.splits)).toEqual(['a,b\n1,"x\ny"\n2,\n', 'a,b\n3,z\n']);
  expect(out.splits[1].attributes).toMatchObject({ 'fragment.index': '1', 'fragment.count': '2', 'record.count': '1' });
  expect([out.original.length, out.failure.length]).toEqual([1, 1]);
});

describe('merge_record', () => {
  test('bins by fields, widens types, and fails a bad item alone', async () => {
    const items = ['{"n":1,"t":null}', '{"other":true}', '{"n":', '{"t":"007","n":2.5}'];
    const out = await withRecords({ merge_record: JSON_TO_JSON }, items);
    expect(texts(out.merged)).toEqual(['[{"n":1,"t":null},{"n":2.5,"t":"007"}]', '[{"other":true}]']);
    expect(out.merged[0].attributes).toMatchObject({ 'record.count': '2', 'merge.count': '2' });
    expect([out.original.length, out.failure.length]).toEqual([3, 1]);
  });

  test('never divides an item', async () => {
    const out = await withRecords({ merge_record: { ...CSV_TO_JSON, maximum_number_of_records: 3 } }, [
      'n\n1\n2\n',
      'n\n3\n4\n',
      'n\n5\n',
    ]);
    expect(out.merged.map(({ attributes }) => attributes['record.count'])).toEqual(['4', '1']);
  });

  test.each([
    [[undefined, '3', undefined], { merged: ['[{"v":"A"},{"v":"B"},{"v":"C"}]'], failure: 0 }],
    [[undefined, undefined, '3'], { merged: ['[{"v":"A"},{"v":"B"},{"v":"C"}]'], failure: 0 }],
    [['2', '3', '3'], { merged: [], failure: 3 }],
  ])('defragments with the counts %j', async (counts, expected) => {
    const items = [...'ABC'].map((v, index) => ({
      content: JSON.stringify({ v }),
      attributes: {
        'fragment.identifier': 'one',
        'fragment.index': String(index + 1),
        'fragment.count': counts[index],
      },
    }));
    const out = await withRecords({ merge_record: { ...JSON_TO_JSON, merge_strategy: 'Defragment' } }, items);
    expect({ merged: texts(out.merged), failure: out.failure?.length ?? 0 }).toEqual(expected);
  });
});

describe('update_record', () => {
  test('sets text, which stays a number where it was one', async () => {
    const properties = {
      '/n': '${field.value:plus(${record.index})}',
      '/zip': '0${field.value}',
      '/who/name': '${field.value:toUpper()}',
      '/from': '${filename}',
    };
    const content =
      '[{"n":1,"zip":123,"who":{"name":"a"},"big":1.10000000000000000001},{"n":5,"zip":4,"who":{"name":"b"}}]';
    const out = await withRecords({ update_record: { ...JSON_TO_JSON, properties } }, [
      { content, attributes: { filename: 'f' } },
    ]);
    expect(texts(out.success)).toEqual([
      '[{"n":2,"zip":"0123","who":{"name":"A"},"big":1.10000000000000000001,"from":"f"},{"n":7,"zip":"04","who":{"name":"B"},"big":null,"from":"f"}]',
    ]);
  });

  test('sets the values of paths', async () => {
    const run = (properties) =>
      withRecords({ update_record: { ...JSON_TO_JSON, replacement_value_strategy: 'Record Path Value', properties } }, [
        '{"a":"x","in":{"b":2}}',
      ]);
    expect(texts((await run({ '/a': "concat(/a, '-', /in/b)" })).success)).toEqual(['[{"a":"x-2","in":{"b":2}}]']);
    expect(texts((await run({ '/': '/in' })).success)).toEqual(['[{"b":2}]']);
    await expect(run({ '/a[': '/in' })).rejects.toThrow('flow.yaml');
  });
});

describe('validate_record', () => {
  const options = {
    schema_text: schema({ id: 'int', name: ['null', 'string'] }),
    validation_details_attribute_name: 'why',
  };
  const content = '[{"id":1,"more":true},{"id":"2"},{"name":"no id"}]';

  test.each([
    [{}, '[{"id":1,"name":null,"more":true}]', '2'],
    [{ strict_type_checking: false, allow_extra_fields: false }, '[{"id":2,"name":null}]', '2'],
  ])('with %j', async (more, valid, invalid) => {
    const out = await withRecords({ validate_record: { ...JSON_TO_JSON, ...options, ...more } }, [content]);
    expect(texts(out.valid)).toEqual([valid]);
    expect(out.invalid[0].attributes['record.count']).toBe(invalid);
    expect(out.invalid[0].attributes.why).toContain('Record 3: the field "id" has no value');
  });

  test('judges CSV row by row', async () => {
    const out = await withRecords({ validate_record: { record_reader: 'csv', record_writer: 'to_csv', ...options } }, [
      'id,name\n1,007\nx,b\n',
    ]);
    expect([texts(out.valid), texts(out.invalid)]).toEqual([['id,name\n1,007\n'], ['id,name\nx,b\n']]);
  });
});

describe('lookup_record', () => {
  const files = { 'places.csv': 'code,name,zip\n007,Ash,01234\n' };
  const csv = { csv_file: 'places.csv', lookup_key_column: 'code' };
  const lookUp = (found, options) =>
    withRecords(
      { lookup_record: { ...CSV_TO_JSON, lookup_service: 'found', properties: { key: '/code' }, ...options } },
      ['code\n007\n7\n'],
      { services: { found }, files },
    );

  test('routes record by record', async () => {
    const out = await lookUp(
      { csv_record_lookup_service: csv },
      { result_recordpath: '/place', routing_strategy: 'route-to-matched-unmatched' },
    );
    expect(texts(out.matched)).toEqual(['[{"code":"007","place":{"name":"Ash","zip":"01234"}}]']);
    expect(texts(out.unmatched)).toEqual(['[{"code":"7"}]']);
  });

  test.each([
    [
      { csv_record_lookup_service: csv },
      { result_recordpath: '/', record_result_contents: 'record-fields' },
      '[{"code":"007","name":"Ash","zip":"01234"},{"code":"7","name":null,"zip":null}]',
    ],
    [
      { simple_csv_file_lookup_service: { ...csv, lookup_value_column: 'name' } },
      { result_recordpath: '/name' },
      '[{"code":"007","name":"Ash"},{"code":"7","name":null}]',
    ],
    [
      { simple_key_value_lookup_service: { properties: { 7: 'seven' } } },
      { record_update_strategy: 'replace-existing-values' },
      '[{"code":"007"},{"code":"seven"}]',
    ],
  ])('with %j', async (service, options, json) => {
    expect(texts((await lookUp(service, options)).success)).toEqual([json]);
  });

  test('names a column that the file lacks', async () => {
    const out = await lookUp({ csv_record_lookup_service: { ...csv, lookup_key_column: 'cod' } }, {});
    expect(errorOf(out.failure)).toContain('Did you mean "code"?');
  });
});

describe('a large CSV item gives what its rows give in a small one', () => {
  const header = 'n;price;ok;day;"te""xt";none\n';
  const rows = `1;0.5;true;2024-02-29;"a;""b""\\\té😀";\n-9223372036854775808;1234567890123456.78;;;"";\n;;false;0001-01-01;${'x'.repeat(3000)};\n`;
  const TIMES = 3000;
  const query = (rows) => ({ query_record: { properties: { rows } } });

  test.each([
    [{ convert_record: {} }, {}, ''],
    [{ convert_record: {} }, { output_grouping: 'output-oneline' }, ''],
    [{ convert_record: {} }, {}, '007;1;true;;;\n'],
    [{ convert_record: {} }, {}, '1;1;true;;;5\n'],
    [query(`SELECT *, 0.1::DOUBLE AS f, 'nan'::DOUBLE AS nan FROM FLOWFILE`), {}, ''],
    [query('SELECT * FROM FLOWFILE'), {}, '1;1.125;true;;;\n'],
    [query('SELECT [n] AS list, day::TIMESTAMP AS stamp FROM FLOWFILE'), {}, ''],
    [query('SELECT * FROM FLOWFILE WHERE n = 2'), {}, ''],
  ])('%j, %j, %j', async (processor, writer, tail) => {
    const [[kind, options]] = Object.entries(processor);
    const items = [header + rows + tail, header + rows.repeat(TIMES) + tail];
    const out = await withRecords({ [kind]: { ...options, record_reader: 'csv', record_writer: 'w' } }, items, {
      services: { w: { json_record_set_writer: writer } },
    });
    const [small, large] = (out.success ?? out.rows).map(({ text }) =>
      text.split(/(?<=\})[,\n](?=\{)|^\[|\]$/).filter(Boolean),
    );
    expect([...new Set(large)]).toEqual(small);
    expect(large.length).toBe(small.length && small.length + 3 * (TIMES - 1));
    expect((out.success ?? out.rows)[1].attributes['record.count']).toBe(String(large.length));
  });
});

test('update_record changes a few columns of a long CSV as it does those of JSON', async () => {
  const rows = Array.from({ length: 9000 }, (_, id) => ({
    id,
    n: id % 5 ? id : null,
    note: `a, "${'b'.repeat(id % 99)}"`,
  }));
  const csv = rows.map(({ id, n, note }) => `${id},${n ?? ''},"${note.replaceAll('"', '""')}"\n`).join('');
  const properties = { '/added': '${record.index}', '/n': "${field.value:equals('7'):ifElse('x,y', ${field.value})}" };
  const update = async (record_reader, content) =>
    texts(
      (await withRecords({ update_record: { record_reader, record_writer: 'to_json', properties } }, [content]))
        .success,
    );
  const [fromCsv] = await update('csv', `id,n,note\n${csv}`);
  expect(JSON.parse(fromCsv)[7]).toEqual({ ...rows[7], n: 'x,y', added: '8' });
  expect(fromCsv === (await update('json', JSON.stringify(rows)))[0]).toBe(true);
});

describe('a large CSV item is read with its options and its schema as a small one is', () => {
  const logical = (type, logicalType, more) => ({ type, logicalType, ...more });
  const schema_text = schema({
    n: 'int',
    price: logical('bytes', 'decimal', { precision: 5, scale: 2 }),
    f: 'float',
    ok: ['null', 'boolean'],
    day: logical('int', 'date'),
    at: logical('long', 'timestamp-micros'),
    missing: 'string',
    t: 'string',
  });
  const WITH_SCHEMA = { schema_access_strategy: 'schema-text-property', schema_text };
  const header = 'N,price,f,ok,day,at,t,pad\n';
  const rows = `-2147483648,-0.50,0.1,true,2024-02-29,2024-02-29 23:59:59, \u00a0a\t,${'x'.repeat(3000)}
2,999,3,false,,2024-01-01T00:00:00.1200Z,NULL,é
3,,,,,2024-01-01 00:00:00.000,"",NULL\n`;

  test.each([
    [WITH_SCHEMA, ''],
    [WITH_SCHEMA, '007,1e1,.5,TRUE,,2024-01-01T00:00:00+02:00,,\n'],
    [WITH_SCHEMA, '2147483648,,,,,,,\n'],
    [WITH_SCHEMA, '1,,,,2023-02-29,,,\n'],
    [{ trim_fields: true, null_string: 'NULL' }, '4,,,,,, ," NULL"\n'],
    [{ escape_character: '\\' }, '4,,,,,,"a\\\\b",\n'],
    [{ schema_access_strategy: 'csv-header-derived' }, header],
  ])('case %#', async (reader, tail) => {
    const items = [header + rows + tail, header + rows.repeat(3000) + tail];
    const out = await withRecords({ convert_record: { record_reader: 'r', record_writer: 'w' } }, items, {
      services: { r: { csv_reader: reader }, w: { json_record_set_writer: { output_grouping: 'output-oneline' } } },
    });
    const [small, large] = out.failure
      ? out.failure.map(({ attributes }) => attributes['error.message'].replace(/\d+/, ''))
      : out.success.map(({ text }) => [...new Set(text.split('\n'))]);
    expect(large).toEqual(small);
  });
});

test.each([
  ['-0', 'n,t\n', `1.5,${'x'.repeat(3000)}\n`, '-0,x\n', '{"n":"-0","t":"x"}'],
  ['-0.0', 'n,t\n', `1.5,${'x'.repeat(3000)}\n`, '-0.0,x\n', '{"n":0.0,"t":"x"}'],
  ['""', '"n","t"\n', `"1","${'x'.repeat(3000)}"\n`, '"2",""\n', '{"n":2,"t":null}'],
  ['quote after a space', 'n,t\n', `1,${'x'.repeat(3000)}\n`, '2, "a"\n', '"t":" \\"a\\""'],
  ['stray comma', 'n,t\r\n', `1,${'x'.repeat(3000)}\r\n`, '2,"a\r\nb",\r\n', 'has 3 fields'],
])('a %s in the middle of a large CSV item means what it does in a small one', async (_, header, row, odd, result) => {
  const items = [2, 1500].map((times) => header + row.repeat(times) + odd + row.repeat(times));
  const out = await withRecords({ convert_record: CSV_TO_JSON }, items);
  const results = out.success ? texts(out.success) : out.failure.map((item) => errorOf([item]));
  expect(results.map((text) => text.includes(result) || text.slice(0, 200))).toEqual([true, true]);
});
