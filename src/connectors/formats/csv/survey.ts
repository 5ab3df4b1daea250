// The first pass over a file: it looks at every row, and decides how the second pass reads it.
import type { Column } from '../../types.ts';
import { ColumnSurvey } from '../inference/column-survey.ts';
import { DeclaredColumn } from '../inference/declared-type.ts';
import type { TextFile, Window } from '../text-file.ts';
import { chooseReadings } from './choose.ts';
import { familiarRow, MOST_MATCHED_BYTES } from './familiar-rows.ts';
import { detectLayout, type Layout } from './layout.ts';
import type { CsvOptions } from './options.ts';
import { DataRows, rowsBeforeFooter } from './rows.ts';
import { takeSample } from './sample.ts';
import { refuseMissingHeader, refuseSubheader, refuseTotals } from './table-checks.ts';

export interface PlannedColumn extends Column {
  /** Set when the file spells values otherwise than wire CSV does. */
  convert?: (text: string, offset: number) => string | null;
  /** Whether `""` is NULL. */
  emptyIsNull: boolean;
  /** See `ColumnSurvey`. */
  blankMarker?: string;
}

export interface WireRun {
  length: number;
  rows: number;
  crlfRows: number;
}

export interface Plan {
  layout: Layout;
  columns: PlannedColumn[];
  rows: number;
  /** Empty rows, repeats of the header, and the footer. */
  passedOver: number;
  repeatedHeaders: number;
  nullValues: NullValues | undefined;
  /** The stretches of the text, by offset, that are wire CSV but for their line ends. */
  wireRuns: Map<number, WireRun>;
}

/** The `null_values` option, matched in bytes. */
class NullValues {
  private readonly spellings: Buffer[];

  constructor(texts: string[]) {
    this.spellings = texts.map((text) => Buffer.from(text));
  }

  has(bytes: Buffer, start: number, end: number): boolean {
    return this.spellings.some(
      (spelling) => spelling.length === end - start && spelling.every((byte, index) => byte === bytes[start + index]),
    );
  }
}

export async function surveyCsv(file: TextFile, options: CsvOptions, known?: Layout): Promise<Plan> {
  const layout = known ?? (await detectLayout(file, options));
  const survey = new FileSurvey(layout, await rowsBeforeFooter(file, layout, options.footer_rows ?? 0), options);
  for await (const window of file.windows(layout.dataOffset)) survey.observe(window);
  return survey.conclude();
}

class FileSurvey {
  private readonly rows: DataRows;
  private readonly surveys: ColumnSurvey[];
  private readonly declared: (DeclaredColumn | undefined)[];
  private readonly hasQuotedEmpty: Uint8Array;
  private readonly nullValues: NullValues | undefined;
  private readonly wireRuns: Plan['wireRuns'] = new Map();
  /** A program that quotes every name has no other way to write a missing number than "". */
  private readonly quotesNames: boolean;
  private quotesEverything: boolean;
  /** The first row waits until the others have shown whether it is a row of units. */
  private readonly heldBack: { field: number; text: string; offset: number }[] = [];
  private familiar: RegExp | undefined;
  private lastRow: Window | undefined;

  constructor(
    private readonly layout: Layout,
    limit: number,
    private readonly options: CsvOptions,
  ) {
    const { names, header, firstRow } = layout;
    const exact = layout.keepsSpelling === 'all' || layout.exact;
    const keepsDates = layout.keepsSpelling === 'dates';
    this.rows = new DataRows(layout, limit);
    const spellings = (field: number) =>
      ({
        ...options,
        exact,
        keepsDates,
        decimal: options.cells?.withPoints.has(field) ? '.' : options.decimal,
      }) as const;
    this.declared = names.map((name, field) => DeclaredColumn.of(name, spellings(field)));
    this.surveys = this.declared.map((declared, field) => new ColumnSurvey(spellings(field), declared !== undefined));
    this.hasQuotedEmpty = new Uint8Array(names.length);
    this.nullValues = options.null_values && new NullValues(options.null_values);
    this.quotesNames = !exact && (header ?? firstRow)?.quoted.includes(false) === false;
    this.quotesEverything = this.quotesNames;
  }

  observe(window: Window): void {
    const { rows } = this;
    const { scanner } = rows;
    const before = rows.count;
    let lastStart = -1;
    const familiar = before > 1 && window.bytes.length <= MOST_MATCHED_BYTES ? this.familiarRow() : undefined;
    const text = familiar ? window.bytes.toString('latin1') : '';
    rows.open(window);
    for (;;) {
      if (familiar && rows.skipMatching(familiar, text)) lastStart = scanner.rowStart;
      if (!rows.next()) break;
      this.observeRow();
      lastStart = scanner.rowStart;
    }
    if (lastStart < 0) return;
    this.lastRow = { ...window, bytes: window.bytes.subarray(lastStart), offset: window.offset + lastStart };
    const run = { length: window.used, rows: rows.count - before, crlfRows: scanner.crlfRows };
    if (rows.areWire) this.wireRuns.set(window.offset, run);
  }

  private familiarRow(): RegExp | undefined {
    if (this.layout.trailingDelimiter || this.declared.some((column) => column?.converts)) return undefined;
    const known = this.surveys.map((survey, field) => ({ survey, hasQuotedEmpty: this.hasQuotedEmpty[field] === 1 }));
    const source = familiarRow(known, this.layout.syntax, this.quotesEverything, this.rows.lastName);
    if (source === undefined) return undefined;
    if (source !== this.familiar?.source) this.familiar = new RegExp(source, 'y');
    return this.familiar;
  }

  private observeRow(): void {
    const { surveys, declared, nullValues } = this;
    const { scanner, count } = this.rows;
    const { bytes, starts, ends, offset } = scanner;
    for (let field = 0; field < surveys.length; field++) {
      const start = starts[field] as number;
      const end = ends[field] as number;
      const survey = surveys[field] as ColumnSurvey;
      if (this.quotesEverything && !scanner.isQuoted(field)) this.quotesEverything = false;
      if (start === end) {
        if (scanner.isQuoted(field)) this.hasQuotedEmpty[field] = 1;
      } else if (survey.isText) {
        const column = declared[field];
        if (column?.converts && !nullValues?.has(bytes, start, end)) column.convert(scanner.text(field), offset);
      } else if (!nullValues?.has(bytes, start, end)) {
        if (count > 1) survey.observe(bytes, start, end, offset);
        else this.heldBack.push({ field, text: scanner.text(field), offset });
      }
    }
  }

  conclude(): Plan {
    const { layout, options, surveys, nullValues, lastRow } = this;
    const { header, firstRow } = layout;
    const checks = !layout.exact;
    if (checks && header && firstRow && options.subheader_rows === undefined && this.rows.count > 2) {
      const cells = firstRow.cells.map((text) => (options.null_values?.includes(text) ? '' : text));
      refuseSubheader(header, { ...firstRow, cells }, surveys);
    }
    for (const { field, text, offset } of this.heldBack) surveys[field]?.observeFirst(text, offset);
    if (checks && header && options.header === undefined && !options.header_row) refuseMissingHeader(header, surveys);
    if (checks && lastRow && options.footer_rows === undefined && this.rows.count > 1) {
      refuseTotals(takeSample(lastRow, layout.syntax, 1).rows[0]?.cells ?? [], lastRow.offset, surveys);
    }

    const columns = this.plannedColumns();
    if (nullValues || columns.some((column) => column.convert || column.emptyIsNull)) this.wireRuns.clear();
    return {
      layout,
      columns,
      rows: this.rows.count,
      passedOver: this.rows.passedOver,
      repeatedHeaders: this.rows.headers,
      nullValues,
      wireRuns: this.wireRuns,
    };
  }

  private plannedColumns(): PlannedColumn[] {
    const { layout, options, surveys, declared, hasQuotedEmpty } = this;
    const statedNull = options.null_values?.includes('') ?? false;
    surveys.forEach((survey, field) => {
      if (hasQuotedEmpty[field] && !this.quotesNames && !statedNull) survey.observeText('', 0);
    });
    return chooseReadings(surveys, layout, options).map((reading, field) => {
      const stated = declared[field];
      const type = stated?.type ?? reading?.profile.type ?? { kind: 'text' };
      const emptyIsNull = hasQuotedEmpty[field] === 1 && (type.kind !== 'text' || this.quotesEverything);
      const column: PlannedColumn = { name: layout.names[field] as string, type, nullable: true, emptyIsNull };
      if (stated?.converts) column.convert = (text, offset) => stated.convert(text, offset);
      else if (reading?.changes) column.convert = (text) => reading.respell(text.trim()) as string;
      column.blankMarker = surveys[field]?.blankMarker;
      return column;
    });
  }
}
