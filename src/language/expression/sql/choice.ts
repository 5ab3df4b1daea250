// Comparisons, logic and choices in SQL. An argument's error counts only in the rows where it is evaluated.
import { aligned, aligner } from './arithmetic.ts';
import type { Outcome, SqlCall, SqlForm } from './call.ts';
import { literal, NoSqlForm, Sql, truthOf } from './value.ts';

export function comparing(operator: string): SqlForm {
  return (sql, ...operands) => {
    if (operands[0]?.type === 'untyped') throw new NoSqlForm('Values with no type compare as their content says.');
    return truthOf(aligned(sql, operands).join(` ${operator} `));
  };
}

/** Evaluated in order: `error` is that of reaching the test, and `outcome` is what holds if it is true. */
interface Branch {
  test: string;
  error?: string;
  outcome: Outcome;
}

/** Flat, however many branches there are. It gives the tests, shared if they are written twice. */
function failInOrder(sql: SqlCall, branches: Branch[], otherwise?: string): string[] {
  const last = otherwise ? branches.length : branches.findLastIndex(({ error, outcome }) => error ?? outcome.error);
  const cases: string[] = [];
  const tests = branches.map(({ test, error, outcome }, index) => {
    if (index > last) return test;
    const [condition, failure] = [sql.name(test), error && sql.name(error)];
    if (failure) cases.push(`WHEN ${failure} IS NOT NULL THEN ${failure}`);
    cases.push(`WHEN ${condition} THEN ${outcome.error ?? 'NULL'}`);
    return condition;
  });
  if (cases.length > 0) sql.fail(`CASE ${cases.join(' ')} ELSE ${otherwise ?? 'CAST(NULL AS VARCHAR)'} END`);
  return tests;
}

function alignedOutcomes(sql: SqlCall, outcomes: Outcome[]): Outcome[] {
  const align = aligner(
    sql,
    outcomes.map(({ value }) => value),
  );
  return outcomes.map((outcome) => sql.continuing(outcome, align));
}

function choosing(sql: SqlCall, given: Branch[], fallback: Outcome = { value: literal(null, sql.gives) }): Sql {
  const outcomes = alignedOutcomes(sql, [...given.map(({ outcome }) => outcome), fallback]);
  const branches = given.map((branch, index) => ({ ...branch, outcome: outcomes[index] as Outcome }));
  const otherwise = outcomes.at(-1) as Outcome;
  const tests = failInOrder(sql, branches, otherwise.error);
  if (sql.gives === 'null') return literal(null, 'null');
  const cases = branches.map(({ outcome }, index) => `WHEN ${tests[index]} THEN ${outcome.value}`);
  const { text, type, scale } = otherwise.value;
  const precision = Math.max(...outcomes.map(({ value }) => value.precision));
  // An IIF in the last place continues the list, which keeps a long ladder of them shallow.
  const rest = otherwise.value.facts.isLadder ? text.slice('CASE '.length) : `ELSE ${text} END`;
  return new Sql(`CASE ${cases.join(' ')} ${rest}`, { type, precision, scale }, { isLadder: true });
}

export function logicSql(operator: 'AND' | 'OR'): SqlForm {
  return (sql, ...args) => {
    const [first, ...others] = sql.lazily(args) as [Outcome, ...Outcome[]];
    sql.fail(first.error);
    const stops = (test: string): string => (operator === 'AND' ? `NOT ${test}` : test);
    const last = others.findLastIndex(({ error }) => error);
    const tests = args.map(({ test }, index) => (index <= last ? sql.name(test) : test));
    const cases = others.slice(0, last + 1).map(({ error }, index) => {
      const failure = error && sql.name(error);
      return `WHEN ${stops(tests[index] as string)} THEN NULL${failure ? ` WHEN ${failure} IS NOT NULL THEN ${failure}` : ''}`;
    });
    if (cases.length > 0) sql.fail(`CASE ${cases.join(' ')} END`);
    return truthOf(tests.join(` ${operator} `));
  };
}

export function iifSql(sql: SqlCall, args: Sql[], empty: Sql): Sql {
  const [condition, outcome, otherwise] = sql.lazily(args) as [Outcome, Outcome, Outcome?];
  sql.fail(condition.error);
  return choosing(sql, [{ test: condition.value.test, outcome }], otherwise ?? { value: empty });
}

/** The first of the values that are compared, evaluated once, and the others in its type. */
function subjectAndOthers(sql: SqlCall, compared: Outcome[]): [Sql, Outcome[]] {
  if (compared[0]?.value.type === 'untyped') throw new NoSqlForm('Values with no type compare as their content says.');
  const [subject, ...others] = alignedOutcomes(sql, compared) as [Outcome, ...Outcome[]];
  sql.fail(subject.error);
  return [sql.share(subject.value), others];
}

export const decodeSql: SqlForm = (sql, ...args) => {
  const all = sql.lazily(args);
  const otherwise = all.length % 2 === 0 ? all.pop() : undefined;
  const [subject, searches] = subjectAndOthers(
    sql,
    all.filter((_, index) => index === 0 || index % 2 === 1),
  );
  const branches = searches.map(({ value, error }, index) => {
    const isCondition = subject.facts.constant === 1 && value.facts.test;
    const test = isCondition ? value.test : `(${subject} IS NOT DISTINCT FROM ${value})`;
    return { test, error, outcome: all[2 * index + 2] as Outcome };
  });
  return choosing(sql, branches, otherwise);
};

export const chooseSql: SqlForm = (sql, ...args) => {
  const [place, ...choices] = sql.lazily(args) as [Outcome, ...Outcome[]];
  sql.fail(place.error);
  const index = sql.share(place.value);
  return choosing(
    sql,
    choices.map((outcome, at) => ({ test: `(${index} = ${at + 1})`, outcome })),
  );
};

/** `key` gives what a value is compared by. */
type ListForm = (sql: SqlCall, subject: Sql, others: Outcome[], key: (value: Sql) => string) => Sql | string;

function overList(form: ListForm): SqlForm {
  return (sql, ...args) => {
    const all = sql.lazily(args);
    const flag = args[0]?.type === 'string' && args.at(-1)?.type === 'integer' ? all.pop() : undefined;
    const [subject, others] = subjectAndOthers(sql, all);
    if (flag?.error) sql.failIf(`${subject} IS NOT NULL`, flag.error);
    const counts = flag && sql.share(flag.value);
    return form(sql, subject, others, (value) => {
      if (!counts || counts.facts.constant) return value.text;
      const text = sql.share(value);
      return `CASE WHEN ${counts.test} THEN ${text} ELSE lower(${text}) END`;
    });
  };
}

const place: ListForm = (sql, subject, others, key) => {
  const wanted = sql.name(key(subject));
  const numbered = (index: number | null): Outcome => ({ value: literal(index, 'integer') });
  const branches = others.map(({ value, error }, index) => ({
    test: `(${wanted} = ${key(value)})`,
    error,
    outcome: numbered(index + 1),
  }));
  return choosing(sql, [{ test: `(${subject} IS NULL)`, outcome: numbered(null) }, ...branches], numbered(0));
};

export const indexOfSql = overList(place);

export const inSql = overList((sql, subject, others, key) => {
  const isPlain = others.every(({ value, error }) => !error && (value.facts.constant ?? null) !== null);
  if (!isPlain) return truthOf(`${place(sql, subject, others, key)} > 0`);
  return truthOf(`${key(subject)} IN (${others.map(({ value }) => key(value)).join(', ')})`);
});

export function extremeSql(pick: 'greatest' | 'least'): SqlForm {
  return overList((sql, subject, others, key) => {
    const values = [subject, ...others.map(({ value }) => sql.share(value))];
    const nothing = { value: literal(null, sql.gives) };
    const stops = values.map((value, index) => ({
      test: `(${value} IS NULL)`,
      error: others[index - 1]?.error,
      outcome: nothing,
    }));
    const hasNull = failInOrder(sql, stops).join(' OR ');
    const type = { ...subject, precision: Math.max(...values.map(({ precision }) => precision)) };
    const best = `${pick}(${values.map(key).join(', ')})`;
    if (key(subject) === subject.text) return new Sql(`CASE WHEN ${hasNull} THEN NULL ELSE ${best} END`, type);
    const firstBest = values.map((value) => `WHEN ${key(value)} = ${sql.name(best)} THEN ${value}`);
    return `CASE WHEN ${hasNull} THEN NULL ${firstBest.join(' ')} END`;
  });
}

/** NULL only when every operand is. */
export const joinSql: SqlForm = (sql, ...operands) => {
  if (operands.some(({ facts }) => typeof facts.constant === 'string')) return `concat(${operands.join(', ')})`;
  const texts = operands.map((operand) => sql.share(operand));
  return `CASE WHEN ${texts.map((text) => `${text} IS NOT NULL`).join(' OR ')} THEN concat(${texts.join(', ')}) END`;
};
