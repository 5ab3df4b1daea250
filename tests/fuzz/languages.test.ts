import { describe, test } from 'vitest';
import { parseDuration } from '../../src/common/duration.ts';
import { Failure } from '../../src/common/failure.ts';
import { splitPattern } from '../../src/connectors/files/patterns.ts';
import { parsePicture } from '../../src/connectors/formats/fixed-width/cobol.ts';
import { parseJsonPath } from '../../src/connectors/formats/json/records.ts';
import { effectOf } from '../../src/connectors/mysql/log/statements.ts';
import { schedule } from '../../src/definition/serving.ts';
import { functions } from '../../src/language/expression/index.ts';
import { jsonMembers } from '../../src/language/json-members.ts';
import { functions as nifiFunctions } from '../../src/language/nifi/functions/list.ts';
import { compileProperty, fillParameters, javaPattern } from '../../src/language/nifi/index.ts';
import { dateFormat } from '../../src/language/nifi/java/date-format.ts';
import { compileJolt } from '../../src/language/nifi/jolt/index.ts';
import { parseJson } from '../../src/language/nifi/json/parse.ts';
import { jsonPath } from '../../src/language/nifi/json/path.ts';
import { recordPath } from '../../src/language/nifi/record-path/index.ts';
import { parameterFileWarnings, parseParameterFile, valuesFor } from '../../src/language/parameter-file.ts';
import { splitText, strayVariables } from '../../src/language/placeholders.ts';
import { renderUrl } from '../../src/language/render.ts';
import { parseReplicate } from '../../src/language/replicate/parse.ts';
import { renderShell } from '../../src/language/shell.ts';
import { SQL_RULES } from '../../src/language/sql/dialect.ts';
import { quoteBrackets } from '../../src/language/sql/quote-brackets.ts';
import { renderSql } from '../../src/language/sql/render.ts';
import { splitStatements } from '../../src/language/sql/split.ts';
import { tablesIn } from '../../src/language/sql/tables.ts';
import { Slots } from '../../src/runtime/serving/slots.ts';
import { evaluated } from '../language/expression-support.ts';
import { dice, EFFORT, mutants, patience, swollen, withstands } from './support.ts';

const NAMES = { variable: (name) => name === 'v', task: (path) => path === 'a.b', parameter: () => true, inHook: true };
const JSON_TEXT =
  '{"name":"Mill \\"A\\" \\u00e9","n":null,"items":[{"id":9007199254740993,"price":0.10,"tags":["a"]},{"id":-2e3}]}';
const HOST = { timeZone: 'Europe/Paris', now: () => 1e12, random: () => 0.5, uuid: () => 'id', nextInt: () => 7 };
const host = { ...HOST, environment: () => undefined, hostname: () => 'mill', ip: () => '192.0.2.1' };
const attributes = new Map(Object.entries({ file: 'Sales 2024.csv', n: '41', json: JSON_TEXT, list: 'a,b' }));

function template(text, syntax) {
  const value = { type: 'string', text: 'it\'s "a" \\ $x' };
  const parts = splitText(text, NAMES, syntax);
  strayVariables(parts, syntax);
  return { parts: parts.map((part) => (typeof part === 'string' ? part : { source: part.source, value })) };
}

const SQL = [
  "SELECT [a b], \"c\", `d`, a[1], 'x''y' FROM s.t u JOIN (SELECT 1) v ON u.a = $$v -- note\n; /* a /* b */ */ DELETE FROM t WHERE a IN ({pipeline:v})",
  "CREATE FUNCTION f() RETURNS int AS $body$ BEGIN RETURN 1; END $body$; INSERT INTO t VALUES (E'\\'', '{pipeline:v}', q'[a]')",
  'CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE u SET a = CASE WHEN 1 THEN 2 END; END;\nWITH w AS (SELECT 1) MERGE INTO t USING w ON 1 = 1',
  'DELIMITER //\nCREATE PROCEDURE p() BEGIN IF a THEN SELECT 1; END IF; END//\nDELIMITER ;\nSELECT 1\nGO 2\nDECLARE a int; BEGIN NULL; END;\n/\n',
];
const DIALECTS = Object.keys(SQL_RULES);
/** Each input meets one dialect, and all are met. */
const dialectFor = (text) => DIALECTS[text.length % DIALECTS.length];

function nextSlots(given) {
  const { data } = schedule.safeParse(given);
  const slots = data && new Slots(data, 'America/New_York');
  slots?.after(slots.after(1.7e12) ?? 0);
}

function refusable(read) {
  return (text) => {
    try {
      read(text);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  };
}

const PARSERS = {
  "PowerCenter's expressions": [
    refusable((text) => evaluated(text, { v: '12.50', x: 'text' })),
    [
      "IIF($$v > 1 AND NOT ISNULL($$x), 'a' || $$x, -1.5e3 * (2 % 3)) -- note",
      "TO_CHAR(ADD_TO_DATE(TO_DATE('2024-01-31 10:00', 'YYYY-MM-DD HH24:MI'), 'MM', 1), 'Day DD MON RR \"at\" HH12 AM')",
      "DECODE(TRUE, REG_MATCH($$x, '(t|e)+[a-z]{1,3}'), LPAD($$x, 10, '.'), $a.Status = SUCCEEDED, :LKP.f(1), NULL)",
      ...functions.map(({ example }) => example.expression),
    ],
  ],
  "NiFi's expressions": [
    refusable((text) =>
      compileProperty(
        fillParameters(text, () => 'p'),
        host,
      ).evaluate(attributes),
    ),
    [
      "a$${b} ${file:substringBefore('.'):append(${n:plus(1)}):replaceAll('(\\\\d+)', '$1')} #{p} ##{q}",
      "${allAttributes('file', \"n\"):isEmpty():not()} ${'a b':isNull():ifElse(1.5e2, -2)} ${ now() # note\n :format('yyyy') }",
    ],
  ],
  "Java's patterns": [
    (text) => javaPattern(text).matches('aab 2024-01 Éé\naab'),
    [
      '(?i)^(?<word>a+?b)\\s\\d{2,4}-[0-9&&[^5]]*+(?=.)\\p{L}\\k<word>$',
      '(?x) (a|b|\\Qa.\\E)* (?<!c) \\x41\\u00e9\\b\\1 # note',
    ],
  ],
  "Java's date patterns": [
    (text) => dateFormat(text).parse(dateFormat(text).format(1_700_000_000_123_000_000n, 'Asia/Kathmandu'), 'UTC'),
    ["yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX", 'EEE, d MMM yy h:mm a z', 'YYYY-ww-D G VV'],
  ],
  'JSON values': [(text) => [refusable(jsonMembers)(text), parseJson(text)], [JSON_TEXT, '[1, "a", [true, {}]]']],
  JSONPath: [
    (text) => jsonPath(text).read(parseJson(JSON_TEXT)),
    [
      "$.items[?(@.price < 1 && (@.id in [1, 'a'] || !(@.tags =~ /a.*/i)))].id",
      "$..items[0:2]['id','price']",
      '$.items[*].price.sum()',
    ],
  ],
  RecordPath: [
    (text) => recordPath(text).select(parseJson(JSON_TEXT), host),
    [
      '/items[0..-1][./price > 0]/../name',
      "concat(substring(/name, 0, 2), '-', padLeft(//id, 5, '0'))",
      "/items[*]/tags[0, 1][contains(., 'a')]",
    ],
  ],
  Jolt: [
    (text) => compileJolt('chain', text)(parseJson(JSON_TEXT)),
    [
      '[{"operation":"shift","spec":{"items":{"*":{"id":"ids[&1].&","@(2,name)":"n[#2]","$":"k[]"}},"na*|n":"&(0,0)"}},{"operation":"default","spec":{"a[]":{"1":2}}}]',
      '[{"operation":"modify-overwrite-beta","spec":{"name":"=concat(@(1,name),\'x\',1)","n":"=leftPad(@(1,name),20,\'0\')"}},{"operation":"remove","spec":{"items":{"0":""}}},{"operation":"cardinality","spec":{"*":"MANY"}}]',
    ],
  ],
  'placeholders in commands': [
    refusable((text) => renderShell(template(text, 'shell'), text.length % 4 === 0 ? 'cmd' : 'posix')),
    [
      'echo "$(cat \'{pipeline:v}\' `a $$v`)" ${x:-$a.b.Status} \\$$v # $PMRootDir\n',
      'Status=1; cat <<-END | (case $Status in a) b $((1+2));; esac)\n\t{env:HOME} $InputFile1\n\tEND\n',
    ],
  ],
  'placeholders in URLs': [
    (text) => renderUrl(template(text, 'url')),
    ['https://{env:HOST}:80/a/$$v/..?q={pipeline: v }#$Param1'],
  ],
  'placeholders in SQL': [refusable((text) => renderSql(template(text, 'sql'), dialectFor(text))), SQL],
  'SQL scripts': [refusable((text) => splitStatements(quoteBrackets(text, dialectFor(text)), dialectFor(text))), SQL],
  'the tables of a statement': [
    (text) => [tablesIn(text), effectOf({ schema: 's', text })({ schema: 's', name: 't' })],
    SQL,
  ],
  REPLICATE: [
    parseReplicate,
    [
      "REPLICATE [Orders] ([id] INT, total DECIMAL(10,2), PRIMARY KEY (id)) WITH DropTable = true, TruncateTable SELECT id, (a + 1) * 2 AS b FROM [s].[Sales] WHERE x > 'a;' -- note\n; REPLICATE t",
      "REPLICATE ALL EXCLUDE TABLES ([a], b) WITH TablePrefix = 'x_'; CHECKCACHE t AGAINST u WITH REPAIR",
    ],
  ],
  'parameter files': [
    (text) => {
      const file = parseParameterFile(text);
      const path = [
        { kind: 'worklet', names: ['wl'] },
        { kind: 'task', names: ['s'] },
      ];
      valuesFor(file, { folder: 'F', workflow: 'wf', path });
      parameterFileWarnings(file, { workflow: 'wf', otherWorkflows: ['other'], paths: [path], names: ['$$a'] });
    },
    [
      '[Global]\r\n$$a=1\n# note\n[F.WF:wf.WT:wl.ST:s]\n$DBConnection1 = db \nm.$$b=<null>\n[Service:x.ND:n]\n$PMRootDir=/a=b\n[s]\n',
    ],
  ],
  durations: [parseDuration, ['1h30m', '1.5 s', '500ms']],
  'cron lines': [
    (cron) => nextSlots({ cron }),
    ['*/15 0 2-4,6 L JAN-mar *', '0 2 29 2 1#2', '@daily', '0 0 15W * FRIL'],
  ],
  calendars: [
    (text) => {
      const [months, on, at, every, start] = text.split('|');
      nextSlots({ calendar: { months: Number(months), on, at, every }, start });
      nextSlots({ every, start });
    },
    ['2|last fri|06:00|15m|2024-01-31 18:00', '12|31|23:59|1s|01/31/2030'],
  ],
  'COBOL pictures': [parsePicture, ['S9(5)V99', 'X(10)', '999PP']],
  'paths and patterns': [
    (text) => [splitPattern(text), parseJsonPath(text)],
    ['data/**/{a,b}-[0-9]*.csv', '$.data["a.b"].items[*]'],
  ],
};

describe.each(Object.entries(PARSERS))('%s', (_, [read, samples]) => {
  test('damaged', patience, () => withstands(read, samples, mutants(samples, 500)));
  test('swollen', patience, () => withstands(read, samples, swollen(samples.slice(0, 4), 4)));
});

describe('every function, with arguments at the edges', () => {
  const { below, pick } = dice();
  const NUMBERS = [
    '0',
    '1',
    '-1',
    '2',
    '37',
    '0.5',
    '2147483647',
    '-2147483648',
    '9223372036854775807',
    '1e308',
    '-1e-320',
  ];
  const TEXTS = [
    "''",
    "'a'",
    "'😀'",
    "'('",
    "'%'",
    "'MM'",
    "'yyyy'",
    "'UTF-8'",
    "'__proto__'",
    "'0001-01-01'",
    "'9999-12-31'",
  ];
  const listOf = (choices, count) => Array.from({ length: count }, () => pick(choices)).join(', ');
  const often = (declared, call) => Array.from({ length: 15 * EFFORT }, () => declared.map(call)).flat();

  test('PowerCenter', patience, () => {
    const choices = [...NUMBERS, ...TEXTS, 'NULL', 'SYSDATE', "TO_DATE('12/31/9999')"];
    const calls = often(
      functions,
      ({ name, example }) => `${name}(${listOf(choices, 1 + below(example.expression.split(',').length + 1))})`,
    );
    return withstands((text) => evaluated(text), [], calls);
  });

  test('NiFi', patience, () => {
    const choices = [...NUMBERS, ...TEXTS, 'null', '${json}', '${now()}', "'$.items[9]'"];
    const calls = often([...nifiFunctions], ([name, { signature, subject }]) => {
      const call = `${name}(${listOf(choices, Math.max(0, (signature.includes('()') ? 0 : signature.split(',').length) - (below(4) === 0)))})`;
      return subject === 'none' ? `\${${call}}` : `\${literal(${pick(choices)}):${call}}`;
    });
    return withstands((text) => compileProperty(text, host).evaluate(attributes), [], calls);
  });
});
