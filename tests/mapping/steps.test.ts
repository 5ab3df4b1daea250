import { expect, test } from 'vitest';
import { stepKinds } from '../../src/mapping/steps/list.ts';
import { csv, mappingProject, outputsOf } from './support.ts';

const sales = csv(
  'id,shop,amount,day',
  '1,b,10.50,2024-01-03',
  '2,a,7.00,2024-01-01',
  '3,B,,2024-01-02',
  '4,a,7.00,2024-01-05',
  '5,,1.25,2024-01-04',
);
const shops = csv('shop,city,id', 'a,York,10', 'z,Hull,11', 'b,Bath,12', ',Nowhere,13');

test('expressions, variable ports and running functions', async () => {
  const { outputs } = await outputsOf(
    { sales },
    {
      _few: '{from: sales, select: [id, amount]}',
      plain: '{from: _few, expression: {amount: amount * 2, half: amount / 4, again: half + 1}}',
      local: '{from: _few, expression: {v: {variable: id * 10}, w: {variable: v + 1}, out: w}}',
      running: `{from: _few, expression: {t: {variable: "t + IIF(ISNULL(amount), 0, amount)"}, total: t, cume: CUME(id), more: cume + 1}}`,
      _shops: '{from: sales, select: [shop, day]}',
      previous: '{from: _shops, expression: {before: {variable: last}, last: {variable: shop}, was: before}}',
      typed: `{from: _few, expression: {amount: {type: "decimal(5,1)"}, code: {value: "'abcdef'", type: string(3)}, safe: {value: 1 / (id - 2), on_error: -9}}}`,
      renamed: '{from: sales, select: [{key: ID}, Day]}',
    },
  );
  expect(outputs).toEqual({
    plain: 'id,amount,half,again 1,21.00,2.625,3.625 2,14.00,1.75,2.75 3,,, 4,14.00,1.75,2.75 5,2.50,0.3125,1.3125',
    local: 'id,amount,out 1,10.50,11 2,7.00,21 3,,31 4,7.00,41 5,1.25,51',
    running:
      'id,amount,total,cume,more 1,10.50,10.50,1,2 2,7.00,17.50,3,4 3,,17.50,6,7 4,7.00,24.50,10,11 5,1.25,25.75,15,16',
    previous: 'shop,day,was b,2024-01-03,"" a,2024-01-01,b B,2024-01-02,a a,2024-01-05,B ,2024-01-04,a',
    typed: 'id,amount,code,safe 1,10.5,abc,-1 2,7.0,abc,-9 3,,abc,1 4,7.0,abc,0.5 5,1.3,abc,0.333333333333333333',
    renamed: 'key,Day 1,2024-01-03 2,2024-01-01 3,2024-01-02 4,2024-01-05 5,2024-01-04',
  });
});

test('filter, route, sort, rank, union and normalize keep their order', async () => {
  const { outputs } = await outputsOf(
    { sales },
    {
      _s: '{from: sales, select: [id, shop, amount]}',
      _r: `{from: _s, route: {big: amount > 5, a: "shop = 'a'"}}`,
      filtered: '{from: _s, filter: amount < 10}',
      big: '{from: _r.big, select: id}',
      others: '{from: _r.default, select: id}',
      both: '{from: [_r.a, _r.default], union: }',
      down: '{from: _s, sort: [amount desc]}',
      folded: '{from: _s, sort: {by: [shop], case_sensitive: false, nulls: low}}',
      _pairs: '{from: _s, select: [amount]}',
      distinct: '{from: _pairs, sort: {by: amount, distinct: true}}',
      top: '{from: _s, rank: {top: 3, of: amount}}',
      least: '{from: _s, rank: {bottom: 1, of: id, by: shop, index: r}}',
      _two: '{from: _s, filter: id < 3}',
      long: '{from: _two, normalize: {columns: {n: [id, amount]}, index: place, key: gk}}',
      queried: '{from: [_two], sql: "SELECT shop, sum(amount) / 4 AS q FROM _two GROUP BY 1 ORDER BY 1"}',
    },
  );
  expect(outputs).toEqual({
    filtered: 'id,shop,amount 2,a,7.00 4,a,7.00 5,,1.25',
    big: 'id 1 2 4',
    others: 'id 3 5',
    both: 'id,shop,amount 2,a,7.00 4,a,7.00 3,B, 5,,1.25',
    down: 'id,shop,amount 3,B, 1,b,10.50 2,a,7.00 4,a,7.00 5,,1.25',
    folded: 'id,shop,amount 5,,1.25 2,a,7.00 4,a,7.00 1,b,10.50 3,B,',
    distinct: 'amount 1.25 7.00 10.50 ',
    top: 'id,shop,amount,RANKINDEX 1,b,10.50,1 2,a,7.00,2 4,a,7.00,2',
    least: 'id,shop,amount,r 3,B,,1 2,a,7.00,1 1,b,10.50,1 5,,1.25,1',
    long: 'shop,n,place,gk b,1.00,1,1 b,10.50,2,1 a,2.00,1,2 a,7.00,2,2',
    queried: 'shop,q a,1.75 b,2.625',
  });
});

test('aggregates', async () => {
  const { outputs } = await outputsOf(
    { sales },
    {
      grouped:
        '{from: sales, aggregate: {by: shop, columns: {n: COUNT(*), total: SUM(amount), first: FIRST(id), day: day}}}',
      _sorted: '{from: sales, sort: id desc}',
      whole: '{from: _sorted, aggregate: {columns: {mean: AVG(amount), last: id, some: "SUM(id, id > 3)"}}}',
      _none: '{from: sales, filter: id > 9}',
      empty: '{from: _none, aggregate: {columns: {n: COUNT(*)}}}',
      dates: '{from: _sorted, aggregate: {by: day, columns: {d: "TO_CHAR(day, \'DD\')"}}}',
      listed: `{from: sales, aggregate: {by: shop, columns: {ids: {variable: "IIF(shop = seen, ids || '+', '') || id"}, seen: {variable: shop}, all: ids, n: SUM(id)}}}`,
    },
  );
  expect(outputs).toEqual({
    grouped:
      'shop,n,total,first,day B,1,,3,2024-01-02 a,2,14.00,2,2024-01-05 b,1,10.50,1,2024-01-03 ,1,1.25,5,2024-01-04',
    whole: 'mean,last,some 6.4375,1,9',
    empty: 'n',
    dates: 'day,d 2024-01-01,01 2024-01-02,02 2024-01-03,03 2024-01-04,04 2024-01-05,05',
    listed: 'shop,all,n B,3,3 a,2+4,6 b,1,1 ,5,5',
  });
});

test('joins follow the first input, and NULL matches nothing', async () => {
  const join = (type) => `{from: [_s, shops], join: {on: shop, type: ${type}}}`;
  const { outputs } = await outputsOf(
    { sales, shops },
    {
      _s: '{from: sales, select: [id, shop]}',
      inner: join('inner'),
      left: join('master_outer'),
      right: join('right'),
      full: join('full'),
      self: '{from: [_s, _s], join: {on: [shop, id < id]}}',
    },
  );
  const matched = '1,b,Bath,12 2,a,York,10';
  expect(outputs).toEqual({
    inner: `id,shop,city,shops.id ${matched} 4,a,York,10`,
    left: `id,shop,city,shops.id ${matched} 3,B,, 4,a,York,10 5,,,`,
    right: `id,shop,city,shops.id ${matched} 4,a,York,10 ,z,Hull,11 ,,Nowhere,13`,
    full: `id,shop,city,shops.id ${matched} 3,B,, 4,a,York,10 5,,, ,z,Hull,11 ,,Nowhere,13`,
    self: 'id,shop,_s.id 2,a,4',
  });
});

test('lookups: connected, unconnected and dynamic', async () => {
  const several = (policy) => `{from: _cities, lookup: {file: sales.csv, on: shop, returns: id, multiple: ${policy}}}`;
  const { outputs, task } = await outputsOf(
    { sales, shops },
    {
      _s: '{from: sales, select: [id, shop]}',
      _cities: '{from: shops, select: [shop]}',
      found: `{from: _s, lookup: {file: shops.csv, on: shop, returns: city, defaults: {city: "'?'"}}}`,
      first: several('first'),
      last: several('last'),
      all: several('all'),
      next: '{from: [_s, sales], lookup: {on: id > id, returns: {next: id}, multiple: first}}',
      _city: '{lookup: {file: shops.csv, arguments: [s], on: shop = s, returns: city}}',
      _above: '{lookup: {file: sales.csv, arguments: [n], on: n < id, returns: id, multiple: first}}',
      called: '{from: _s, expression: {city: ":LKP._city(shop)", up: ":LKP._above(id + 0.5)"}}',
      stateful: '{from: _s, expression: {v: {variable: "v || :LKP._city(shop) || :LKP._above(id)"}, shop: v}}',
      dynamic: `{from: _s, lookup: {file: shops.csv, on: shop, returns: [{key: id}, city], dynamic: {values: {city: "IIF(id < 3, 'York', 'Ely')"}, generate: id, insert_else_update: true}}}`,
    },
  );
  expect(outputs).toEqual({
    found: 'id,shop,city 1,b,Bath 2,a,York 3,B,? 4,a,York 5,,Nowhere',
    first: 'shop,id a,2 z, b,1 ,5',
    last: 'shop,id a,4 z, b,1 ,5',
    all: 'shop,id a,2 a,4 z, b,1 ,5',
    next: 'id,shop,next 1,b,2 2,a,3 3,B,4 4,a,5 5,,',
    called: 'id,shop,city,up 1,b,Bath,2 2,a,York,3 3,B,,4 4,a,York,5 5,,Nowhere,',
    stateful: 'id,shop 1,Bath2 2,Bath2York3 3,Bath2York34 4,Bath2York34York5 5,Bath2York34York5Nowhere',
    dynamic: 'id,shop,key,city,NewLookupRow 1,b,12,York,2 2,a,10,York,0 3,B,14,Ely,1 4,a,10,Ely,2 5,,13,Ely,2',
  });
  expect(task.rowsRead).toBe(9);
});

test.each(stepKinds)('the example of $kind fits its options', ({ options, example }) => {
  expect(options.safeParse(example).error).toBeUndefined();
});

test('each use of a mapplet has its own state', async () => {
  const made = mappingProject(
    `
    steps:
      rows: {source: {file: in.csv}}
      one: {from: rows, mapplet: count_up}
      two: {from: one, mapplet: count_up}
      out: {from: two, target: {file: out.csv}}`,
    {
      'in.csv': csv('n,m', '1,x', '2,y', '3,z'),
      'mappings/count_up.yaml': `
      mapping: count_up
      parameters: {step: {type: integer, default: 1}}
      steps:
        in: {input: }
        sum: {from: in, expression: {t: {variable: t + n * $$step}, n: t}}
        out: {from: sum, output: }`,
    },
  );
  await made.run('--param', 'step=10');
  expect(made.lines('out.csv')).toEqual(['n,m', '100,x', '400,y', '1000,z']);
});

test('a file with only its header runs through typed expressions', async () => {
  const { outputs } = await outputsOf(
    { sales: csv('id,amount,day'), other: csv('n,m', '1,2') },
    {
      _f: '{from: sales, filter: amount > 5 AND day < SYSDATE}',
      _j: '{from: [_f, other], join: {on: id < n}}',
      _l: '{from: [other, _f], lookup: {on: id = n}}',
      _e: '{from: _j, expression: {t: {variable: t + amount}, total: t}}',
      totals: '{from: _e, aggregate: {by: id, columns: {total: MAX(total), sum: SUM(amount)}}}',
    },
  );
  expect(outputs).toEqual({ totals: 'id,total,sum' });
});

test('with doubles for decimals a lookup is still called, and a group passes an instant on unchanged', async () => {
  const made = mappingProject(
    `
    high_precision: false
    steps:
      rows: {source: {file: in.csv}}
      price: {lookup: {file: in.csv, arguments: [n], on: id = n, returns: price}}
      sql: {from: rows, aggregate: {columns: {total: "SUM(:LKP.price(id))", at: at}}}
      script: {from: rows, aggregate: {columns: {t: {variable: "t + :LKP.price(id)"}, total: t, at: at}}}
      both: {from: [sql, script], union: }
      out: {from: both, target: {file: out.csv}}`,
    {
      'in.csv': csv('id,price,at', '1,1.25,2024-06-01T10:00:00Z', '2,2.25,2024-06-01T23:30:00Z'),
      'workflows/w.yaml': 'workflow: w\ntimezone: Europe/Paris\ntasks: {s: {session: m}}',
    },
  );
  await made.run();
  expect(made.lines('out.csv')).toEqual(['total,at', '3.5,2024-06-01 23:30:00+00', '3.5,2024-06-01 23:30:00+00']);
});

test('lookups may ignore letter case, and rows after the last commit may be dropped', async () => {
  const lookup = 'file: shops.csv, returns: [city], case_sensitive: false';
  const { outputs } = await outputsOf(
    { sales, shops },
    {
      _few: "{from: sales, filter: shop = 'B'}",
      _one: '{from: _few, select: [shop]}',
      connected: `{from: _one, lookup: {${lookup}, on: [shop]}}`,
      _any: `{lookup: {${lookup}, on: [shop = wanted], arguments: [wanted], multiple: any}}`,
      _only: `{lookup: {${lookup}, on: [shop = wanted], arguments: [wanted]}}`,
      called: '{from: _one, expression: {any: ":LKP._any(shop)", only: ":LKP._only(shop)"}}',
      _ids: '{from: sales, select: [id]}',
      committed: '{from: _ids, transaction: {value: "IIF(id = 2, TC_COMMIT_AFTER, 0)", commit_at_end: false}}',
    },
  );
  expect(outputs).toEqual({ connected: 'shop,city B,Bath', called: 'shop,any,only B,Bath,Bath', committed: 'id 1 2' });
});

test('a transaction step fails the session on a value that is no TC_ constant', async () => {
  const steps =
    'steps: {a: {source: {file: in.csv}}, b: {from: a, transaction: id}, c: {from: b, target: {file: o.csv}}}';
  expect((await mappingProject(steps, { 'in.csv': sales }).attempt()).error).toContain('no TC_ value for 1 row');
});

test('a long chain of ranks keeps its order, and left joins their counts', async () => {
  const ranks = Array.from({ length: 20 }, (_, n) => [
    `_r${n + 1}`,
    `{from: _r${n}, rank: {top: 9, of: amount, by: part}}`,
  ]);
  const { outputs, made } = await outputsOf(
    { _r0: csv('id,part,amount', '1,b,5', '2,a,5', '3,b,7', '4,a,5'), parts: csv('part,name', 'a,first') },
    {
      ...Object.fromEntries(ranks),
      _joined: '{from: [_r20, parts], join: {on: part, type: left}}',
      _kept: '{from: _joined, filter: id > 1}',
      ranked: '{from: _kept, select: [id, name]}',
    },
  );
  expect(outputs.ranked).toBe('id,name 2,first 4,first 3,');
  expect((await made.millrace('logs', 'last')).output).toContain('filtered out 1 of 4 rows');
});
