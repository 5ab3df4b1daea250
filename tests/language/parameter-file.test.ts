import { describe, expect, test } from 'vitest';
import { parameterFileWarnings, parseParameterFile, valuesFor } from '../../src/language/parameter-file.ts';

const worklet = { kind: 'worklet', names: ['wl_dims'] };
const session = { kind: 'task', names: ['s_customer', 'load_table'] };
const place = { workflow: 'wf_daily', folder: 'Sales', service: 'IS_Prod', path: [worklet, session] };

const read = (text, at = place) => valuesFor(parseParameterFile(text), at);
const valueOfX = (text, at = place) => read(text, at).get('$$x')?.value;

describe('headings', () => {
  const widestFirst = [
    ['Global', -1],
    ['Service:IS_Prod', -1],
    ['Service:IS_Prod.ND:node1', -1],
    ['WF:wf_daily', 0],
    ['Sales.WF:wf_daily', 0],
    ['WF:wf_daily.WT:wl_dims', 1],
    ['Sales.WF:wf_daily.WT:wl_dims', 1],
    ['load_table', 2],
    ['s_customer', 2],
    ['Sales.s_customer', 2],
    ['WF:wf_daily.WT:wl_dims.ST:load_table', 2],
    ['WF:wf_daily.WT:wl_dims.ST:s_customer', 2],
    ['Sales.WF:wf_daily.WT:wl_dims.ST:s_customer', 2],
  ];

  test.each(widestFirst)('[%s] applies at depth %i', (heading, depth) => {
    expect(read(`[${heading}]\n$$X=1`).get('$$x')).toEqual({ name: '$$X', value: '1', heading, line: 2, depth });
  });

  test('the narrower section wins, in either order', () => {
    const sections = widestFirst.map(([heading]) => `[${heading}]\n$$x=${heading}\n`);
    for (const [index, narrow] of sections.entries()) {
      for (const wide of sections.slice(0, index)) {
        expect([valueOfX(wide + narrow), valueOfX(narrow + wide)]).toEqual([
          widestFirst[index][0],
          widestFirst[index][0],
        ]);
      }
    }
  });

  test.each([
    '[ Sales . WF : wf_daily ]',
    '  [global]\t',
    '[service:is_prod]',
    '[wf:wf_daily]',
    '[ST:s_customer]',
    '[Global] # all',
  ])('%s is read', (heading) => expect(valueOfX(`[other]\n${heading}\n$$x=1`)).toBe('1'));

  test.each([
    '[WF:other]',
    '[Other.WF:wf_daily]',
    '[sales.WF:wf_daily]',
    '[S_CUSTOMER]',
    '[Service:IS_Dev]',
    '[WF:wf_daily.ST:s_customer]',
    '[WF:wf_daily.ST:wl_dims]',
    '[wl_dims]',
    '[a.b.WF:wf_daily]',
    '[WF:wf_daily',
    '[constructor:x]',
    '[]',
  ])('%s does not apply, and its values stay out of the section before it', (heading) => {
    expect(valueOfX(`[Global]\n${heading}\n$$x=1`)).toBeUndefined();
  });

  test('a place with no folder or service takes any', () => {
    const bare = { workflow: 'wf_daily', path: [] };
    expect([valueOfX('[Any.WF:wf_daily]\n$$x=1', bare), valueOfX('[Service:Any]\n$$x=2', bare)]).toEqual(['1', '2']);
  });

  test('worklets nest', () => {
    const nested = { ...place, path: [worklet, { kind: 'worklet', names: ['inner'] }, session] };
    expect(read('[WF:wf_daily.WT:wl_dims.WT:inner]\n$$x=1', nested).get('$$x').depth).toBe(2);
  });

  test("a task's section does not reach its workflow", () => {
    expect(valueOfX('[s_customer]\n$$x=1', { ...place, path: [] })).toBeUndefined();
  });

  test('a repeated heading counts for nothing, but entries before any heading join Global', () => {
    expect([...read('$$a=0\n[Global]\n$$x=1\n[GLOBAL]\n$$x=2\n$$y=2').values()].map(({ value }) => value)).toEqual([
      '0',
      '1',
    ]);
  });
});

describe('entries', () => {
  test.each([
    ['$$x=a=b', 'a=b'],
    ['$$x= padded ', ' padded '],
    [`$$x='quoted' # kept`, `'quoted' # kept`],
    ['  $$X\t=01234', '01234'],
    ['$$x=C:\\in\\', 'C:\\in\\'],
    ['$$x=[Global]', '[Global]'],
    ['$$x=', null],
    ['$$x=<null>', null],
    ['#$$x=1', undefined],
    ['$$x 1', undefined],
    ['$$x=1\n$$x=2', '1'],
    ['\uFEFF[Global]\r\n$$x=é😀\r\n', 'é😀'],
    ['\uFEFF$$x=1\r$$y=2', '1'],
  ])('%j gives %j', (text, value) => expect(valueOfX(text)).toBe(value));

  test('names keep their prefix', () => {
    expect([...read('mplt.$$Country=US\n$InputFile1=a\n__proto__=b').keys()]).toEqual([
      'mplt.$$country',
      '$inputfile1',
      '__proto__',
    ]);
  });

  test('a file means the same after being stored as JSON', () => {
    const file = parseParameterFile('[WF:wf_daily]\n$$x=1\n[WF:wf_daily]\n$$y=2\n[s_customer]\n$$z=');
    expect(valuesFor(JSON.parse(JSON.stringify(file)), place)).toEqual(valuesFor(file, place));
  });

  test('UTF-16 is refused rather than read as comments', () => {
    expect(() => parseParameterFile(Buffer.from('$$x=1', 'utf16le').toString())).toThrow('UTF-8');
  });
});

describe('warnings', () => {
  const known = {
    workflow: 'wf_daily',
    folder: 'Sales',
    otherWorkflows: ['wf_daily_eu', 'wf_dairy'],
    paths: [[worklet], [worklet, session], [{ kind: 'task', names: ['s_orders'] }]],
    names: ['$$RunDate', '$$Country', '$InputFile1', '$$n'],
  };
  const warnings = (text) =>
    parameterFileWarnings(parseParameterFile(text), known).map(({ line, cause, fix }) => `${line}: ${cause} ${fix}`);

  test.each([
    ['[WF:wf_daliy]', /^1: .*Did you mean "wf_daily"/],
    ['[WF:WF_DAILY]', /"wf_daily"\? Letter case counts/],
    ['[sales.WF:wf_daily]', /"Sales"\? Letter case counts/],
    ['[WF:wf_daily.ST:s_ordrs]', /Did you mean "s_orders"/],
    ['[WF:wf_daily.ST:unheard_of]', /Choose from: wl_dims, s_orders/],
    ['[WF:wf_daily.ST:s_customer]', /write \.WT:wl_dims\.ST:s_customer/],
    ['[S_Orders]', /"s_orders"\? Letter case counts/],
    ['[Globl]', /Did you mean "Global"/],
    ['[Sales.wf_daily]', /Did you mean "WF:wf_daily"/],
    ['[wl_dims]', /Did you mean "WF:wf_daily.WT:wl_dims"/],
    ['[WF:wf_daily', /cannot be read/],
    ['[Sales.FW:wf_daily]', /cannot be read/],
    ['[Global]\n[Global]', /^2: .*repeats the heading on line 1/],
    ['[Service:a]\n[Service:b]', /^2: .*applies as well as \[Service:a\]/],
    ['$$RunDat=1', /Did you mean "\$\$RunDate"/],
    ['$RunDate=1', /Did you mean "\$\$RunDate"/],
    ['country=US', /Did you mean "\$\$Country"/],
    ['[WF:wf_daily]\n$$unheard_of=1', /^2: .*Declare the variable/],
    ['$$Country: US', /"\$\$Country" has no "="/],
    ['$$n=1\n$$N=2', /^2: .*already set on line 1/],
  ])('%j', (text, expected) => expect(warnings(text)).toEqual([expect.stringMatching(expected)]));

  test.each([
    '[WF:wf_dairy]\n$$RunDat=1\n$$oops\n[WF:wf_dairy]',
    '[WF:wf_monthly.ST:s_ordrs]',
    '[Finance.WF:wf_daily]',
    '[s_invoices]\n$$Contry=1',
    '[Global]\n$$Region=eu\n$InputFile2=b\n$$m=1\n$$Country=US\n$$County=Kent',
    '[WF:wf_daily]\n#$$RunDate=1\nSet by the team, where a=b\n=====\n$$rundate=1\n$PMRootDir=/x',
    '$$n=1\n[Global]\n[load_table]\n[s_customer]',
  ])('none for %j', (text) => expect(warnings(text)).toEqual([]));
});
