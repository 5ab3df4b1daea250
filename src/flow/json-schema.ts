// Checks JSON against a schema, with exact numbers and in bounded time. The library alone has neither.
import { createContext, Script } from 'node:vm';
import { type OutputUnit, type Schema, type SchemaDraft, Validator } from '@cfworker/json-schema';
import { Failure, messageOf } from '../common/failure.ts';
import { javaPattern } from '../language/nifi/java/pattern.ts';
import { compareNumbers, isMultiple, wholeNumber } from '../language/nifi/json/numbers.ts';
import { parseJson } from '../language/nifi/json/parse.ts';
import { type Json, JsonNumber, type JsonObject } from '../language/nifi/json/value.ts';

const SECONDS_FOR_A_MEGABYTE = 2;
/** The keywords whose values are compared with the document's. */
const COMPARED = /^(const|enum|m(in|ax)imum|exclusiveM(in|ax)imum)$/;
/** Those whose keys are names, and not keywords. */
const BY_NAME = /^(properties|patternProperties|\$defs|definitions|dependentSchemas|dependencies)$/;
/** Those that the library can take more than linear time over. */
const UNBOUNDED = /"(patternProperties|format|uniqueItems|multipleOf)"/;
const PATTERN = 'pattern ';
const ONE = wholeNumber(1);

/** The doubles that stand for numbers. */
type Doubles = (number: JsonNumber) => number;

const nearest: Doubles = ({ text }) => Number(text);

function survivesAsDouble(number: JsonNumber): boolean {
  if (number.text.length < 16 && !/e/i.test(number.text)) return true;
  const double = nearest(number);
  return Number.isFinite(double) && compareNumbers(number, wholeNumber(double)) === 0;
}

/** Places in order keep what a schema can ask of numbers: which is greater, which are equal, and which are whole. */
function ranked(numbers: JsonNumber[]): Doubles {
  const ranks = new Map<string, number>();
  let rank = 0;
  numbers.sort(compareNumbers).forEach((number, index) => {
    if (compareNumbers(number, numbers[index - 1] ?? number) !== 0) rank++;
    ranks.set(number.text, rank + (isMultiple(number, ONE) ? 0 : 0.5));
  });
  return ({ text }) => ranks.get(text) as number;
}

function plain(value: Json, doubles: Doubles): unknown {
  if (value instanceof JsonNumber) return doubles(value);
  if (Array.isArray(value)) return value.map((item) => plain(item, doubles));
  if (!(value instanceof Map)) return value;
  return Object.fromEntries(Array.from(value, ([key, member]) => [key, plain(member, doubles)]));
}

function noting(numbers: JsonNumber[]): Doubles {
  return (number) => {
    numbers.push(number);
    return nearest(number);
  };
}

export class JsonSchema {
  private readonly schema: Json;
  private readonly numbers: JsonNumber[] = [];
  private readonly divisors: JsonNumber[] = [];
  /** Each `pattern` becomes a format, which Java's expressions check in bounded time. */
  private readonly formats: Record<string, (text: string) => boolean> = {};
  private readonly usual: Validator;
  private readonly timed: { script: Script; context: object } | undefined;

  constructor(
    text: string,
    private readonly draft: SchemaDraft,
  ) {
    try {
      this.schema = parseJson(text);
      this.usual = this.validator(noting(this.numbers));
    } catch (error) {
      throw new Failure(`json_schema is not a JSON Schema: ${messageOf(error)}`);
    }
    if (UNBOUNDED.test(text)) this.timed = { script: new Script('work()'), context: createContext() };
  }

  faultsOf(document: Json, size: number): string[] {
    const given: JsonNumber[] = [];
    const value = plain(document, noting(given));
    const isExact = [given, this.numbers, this.divisors].every((numbers) => numbers.every(survivesAsDouble));
    const errors = this.inTime(size, () => {
      if (isExact) return this.usual.validate(value).errors;
      const doubles = ranked([...given, ...this.numbers]);
      return this.validator(doubles, given).validate(plain(document, doubles)).errors;
    });
    return errors.map(({ instanceLocation, keyword, keywordLocation, error }) => {
      const rule = keywordLocation.replace(/allOf\/\d+\/not$/, 'multipleOf');
      const showsRanks = !isExact && (COMPARED.test(keyword) || rule !== keywordLocation);
      const cause = showsRanks ? `The value breaks ${rule}.` : error.replace(`format "${PATTERN}`, 'pattern "');
      return `${instanceLocation}: ${cause}`;
    });
  }

  private inTime(size: number, work: () => OutputUnit[]): OutputUnit[] {
    if (!this.timed) return work();
    const seconds = SECONDS_FOR_A_MEGABYTE * Math.max(1, Math.ceil(size / 2 ** 20));
    try {
      return this.timed.script.runInContext(Object.assign(this.timed.context, { work }), { timeout: seconds * 1000 });
    } catch (error) {
      // It belongs to the other context, so it is no instance of this one's Error.
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new Failure(
        `Checking the content took over ${seconds} seconds.`,
        'Simplify the schema\'s "patternProperties", or take "uniqueItems" off a long list.',
      );
    }
  }

  /** With the document's numbers, `multipleOf` becomes a list of those that are not multiples. */
  private validator(doubles: Doubles, given?: JsonNumber[]): Validator {
    const keywords = (schema: JsonObject): Schema => {
      const entries: [string, unknown][] = [];
      const rules: Schema[] = [];
      for (const [key, value] of schema) {
        if (key === 'pattern' && typeof value === 'string') {
          const pattern = javaPattern(value);
          this.formats[PATTERN + value] = (text) => pattern.find(text) !== undefined;
          rules.push({ format: PATTERN + value });
        } else if (key === 'multipleOf' && value instanceof JsonNumber) {
          if (given) rules.push({ not: { enum: given.filter((number) => !isMultiple(number, value)).map(doubles) } });
          else entries.push([key, noting(this.divisors)(value)]);
        } else if (COMPARED.test(key)) entries.push([key, plain(value, doubles)]);
        else if (key === 'default' || key === 'examples') continue;
        else if (BY_NAME.test(key) && value instanceof Map)
          entries.push([key, Object.fromEntries(Array.from(value, ([name, member]) => [name, rewritten(member)]))]);
        else entries.push([key, rewritten(value)]);
      }
      const result: Schema = Object.fromEntries(entries);
      return rules.length > 0 ? { ...result, allOf: [...(result.allOf ?? []), ...rules] } : result;
    };
    const rewritten = (value: Json): unknown =>
      Array.isArray(value) ? value.map(rewritten) : value instanceof Map ? keywords(value) : plain(value, nearest);
    const schema = rewritten(this.schema) as Schema;
    return new Validator(schema, { defaultDraft: this.draft, shortCircuit: false, formats: this.formats });
  }
}
