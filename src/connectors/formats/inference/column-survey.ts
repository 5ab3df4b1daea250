// Follows every way in which a column of text could be read, and drops each as soon as a value rules it out.
import { type DateFormat, respellDate, respellTime } from './date-spelling.ts';
import { type DecimalMark, respellNumber, withUnsignedZero } from './number-spelling.ts';
import { familiarValues } from './patterns.ts';
import { Profile } from './profile.ts';

export type Respell = (text: string) => string | undefined;

export interface Reading {
  /** A decimal mark, the order of a date, or `other`. */
  convention: DecimalMark | DateFormat['order'] | 'other';
  respell: Respell;
  profile: Profile;
  /** Whether it spells any value differently from the file. */
  changes: boolean;
}

export interface Conventions {
  decimal?: DecimalMark;
  date_format?: DateFormat;
  /** Whether values are taken only as they stand, unless one of the above says otherwise. */
  exact: boolean;
  /** The same for dates and times alone. */
  keepsDates?: boolean;
}

export interface Example {
  text: string;
  offset: number;
}

/** No number or date is longer, so longer values are never made into strings. */
const LONGEST_RESPELT = 80;

/** How programs and people write that there is no value. */
const BLANK_MARKER = /^(#?n\/?a|null|\(null\)|none|nil|nan|\\n|-+|[.?])$/i;

const respellFlag: Respell = (text) =>
  /^(true|True|TRUE|false|False|FALSE)$/.test(text) ? text.toLowerCase() : undefined;

function respellOther(text: string): string | undefined {
  const flag = respellFlag(text);
  if (flag) return flag;
  // Without seconds or AM and PM, 12:30 may be a duration or a score.
  return /^\d+:\d+$/.test(text) ? undefined : (respellTime(text) ?? (text.length === 36 ? text : undefined));
}

export class ColumnSurvey {
  /** The fast path: it holds until a value is not spelt as in wire CSV. */
  private plain: Profile | undefined;
  private readings: Reading[] = [];
  /** The first value that two readings take differently. */
  disputed: Example | undefined;
  /** The first value that is not spelt as in wire CSV. */
  firstRespelt: Example | undefined;
  /** Whether it has a whole number with no separator. */
  hasBareInteger = false;
  /** The word, such as N/A, that made text of a column that had a type until then. */
  blankMarker: string | undefined;

  /** @param isText Whether there is nothing to find out, from the start or any more. */
  constructor(
    private readonly conventions: Conventions,
    public isText: boolean,
  ) {
    this.plain = isText ? undefined : new Profile();
  }

  observe(bytes: Buffer, start: number, end: number, offset: number): void {
    const { plain } = this;
    if (plain?.accept(bytes, start, end)) {
      if (plain.scale === 3 && !plain.provesPoint)
        this.disputed ??= { text: bytes.toString('utf8', start, end), offset };
      return;
    }
    this.leaveFastPath();
    if (end - start > LONGEST_RESPELT) this.readings = [];
    else this.observeSlowly(bytes.toString('utf8', start, end), offset);
    this.isText = this.readings.length === 0;
  }

  observeText(text: string, offset: number): void {
    const bytes = Buffer.from(text);
    if (!this.isText) this.observe(bytes, 0, bytes.length, offset);
  }

  /** Takes in the first value after the others. Messages prefer it as their example. */
  observeFirst(text: string, offset: number): void {
    const alone = new ColumnSurvey(this.conventions, false);
    alone.observeText(text, offset);
    this.observeText(text, offset);
    this.disputed = alone.disputed ?? this.disputed;
    this.firstRespelt = alone.firstRespelt ?? this.firstRespelt;
  }

  /** The readings that fit every value so far. */
  get possible(): Reading[] {
    const { plain } = this;
    if (!plain) return this.readings;
    const readings = this.readingsOf(plain);
    return readings.length > 0
      ? readings
      : [{ convention: 'other', respell: (text) => text, profile: plain, changes: false }];
  }

  /** Whether the column holds values of one type, and `text` would be one more. */
  fits(text: string): boolean {
    return this.possible.some(({ respell, profile }) => profile.copy().acceptText(respell(text.trim()) ?? ''));
  }

  /** See `familiarValues`. @param commas Whether a value can hold a bare comma. */
  familiarValues(commas: boolean): string | undefined {
    if (this.plain) return familiarValues(this.plain);
    const [only, other] = this.readings;
    const isSettled = only?.changes && !other && (only.convention === '.' || (only.convention === ',' && commas));
    return isSettled ? familiarValues(only.profile, only.convention as DecimalMark) : undefined;
  }

  get isTyped(): boolean {
    return this.possible.some(({ profile }) => profile.kind !== 'empty');
  }

  private leaveFastPath(): void {
    if (!this.plain) return;
    this.readings = this.readingsOf(this.plain);
    this.hasBareInteger = this.plain.kind === 'number' && this.plain.scale === 0;
    this.plain = undefined;
  }

  private observeSlowly(text: string, offset: number): void {
    const trimmed = this.conventions.exact ? text : text.trim();
    this.firstRespelt ??= { text, offset };
    if (BLANK_MARKER.test(text) && this.isTyped) this.blankMarker = text;
    let agreed: string | undefined;
    this.readings = this.readings.filter((reading) => {
      const respelt = reading.respell(trimmed);
      if (respelt === undefined || !reading.profile.acceptText(respelt)) return false;
      reading.changes ||= respelt !== text;
      agreed ??= respelt;
      if (respelt !== agreed) this.disputed ??= { text, offset };
      return true;
    });
    this.hasBareInteger ||= this.readings.length > 1 && /^-?\d+$/.test(trimmed);
  }

  /** The readings under which all the values that `plain` took in are valid. */
  private readingsOf(plain: Profile): Reading[] {
    const { decimal, date_format: stated, exact, keepsDates } = this.conventions;
    const readings: Reading[] = [];
    const add = (convention: Reading['convention'], respell: Respell) =>
      readings.push({ convention, respell, profile: plain.copy(), changes: false });
    const may = (...kinds: Profile['kind'][]) => plain.kind === 'empty' || kinds.includes(plain.kind);

    if (may('number') && (decimal ? decimal === '.' : !exact))
      add('.', (text) => withUnsignedZero(respellNumber(text, '.')));
    if (may('number') && (decimal ? decimal === ',' : !exact) && !plain.provesPoint) {
      add(',', (text) => withUnsignedZero(respellNumber(text, ',')));
      const grouped = readings.at(-1) as Reading;
      if (plain.scale > 0) {
        // Each point so far separated thousands.
        Object.assign(grouped.profile, { scale: 0, wholeDigits: Math.max(6, plain.wholeDigits) });
        grouped.changes = true;
      }
    }
    if (may('date', 'timestamp', 'timestamptz')) {
      const guesses =
        exact || keepsDates ? [] : (['dmy', 'mdy'] as const).map((order) => ({ order, shortYear: false }));
      for (const format of stated ? [stated] : guesses)
        add(format.order, (text) => respellDate(text, format, !!stated));
    }
    if (may('boolean', 'time', 'uuid') && !exact) add('other', keepsDates ? respellFlag : respellOther);
    return readings;
  }
}
