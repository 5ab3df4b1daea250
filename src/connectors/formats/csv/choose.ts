// Settles, with the evidence of the whole file, each column that can be read in more than one way.
import { COMMA, TAB } from '../bytes.ts';
import type { ColumnSurvey, Reading } from '../inference/column-survey.ts';
import { excerpt, Fault } from '../text-file.ts';
import type { Layout } from './layout.ts';
import type { CsvOptions } from './options.ts';

const SEMICOLON = 0x3b;

/** The reading of each column, or undefined for one that stays text. */
export function chooseReadings(surveys: ColumnSurvey[], layout: Layout, options: CsvOptions): (Reading | undefined)[] {
  // A sheet's commas and the points in its numbers are not of the user's typing, so they show nothing.
  const delimiter = options.cells ? TAB : layout.syntax.delimiter;
  const candidates = surveys.map((survey) => survey.possible.filter(({ profile }) => profile.kind !== 'empty'));
  // 192.168.100.200 shows no decimal comma, so a mark counts only where it has digits after it.
  const shown = new Set(
    candidates
      .filter((_, field) => !options.cells?.withPoints.has(field))
      .flatMap(([only, other]) => (only?.profile.scale && !other ? only.convention : [])),
  );
  // In a file with decimal points, 1,2 is a list.
  if (delimiter !== SEMICOLON && shown.has('.')) shown.delete(',');

  function chooseDate(readings: Reading[], survey: ColumnSurvey, name: string): Reading | undefined {
    if (readings.length === 1 || !survey.disputed) return readings[0];
    throw new Fault(
      survey.disputed.offset,
      `the date ${excerpt(survey.disputed.text)} in column "${name}" is ambiguous: the day or the month may come first.`,
      'Set "date_format" on the connection to DD/MM/YYYY or MM/DD/YYYY.',
    );
  }

  function chooseNumber(readings: Reading[], survey: ColumnSurvey, name: string): Reading | undefined {
    const [first, comma] = readings as [Reading, Reading?];
    if (options.decimal || (comma && !survey.disputed) || (!comma && first.convention !== ',')) return first;
    if (!comma) {
      if (first.profile.scale === 0) return shown.has(',') ? first : undefined;
      if (!shown.has(',')) return undefined;
      if (delimiter !== COMMA) return first;
    } else {
      if (shown.has('.') !== shown.has(',')) return shown.has('.') ? first : comma;
      const holdsPoints = first.profile.scale > 0;
      if (holdsPoints ? delimiter !== SEMICOLON : delimiter === COMMA && survey.hasBareInteger) return first;
    }
    const example = comma ? survey.disputed : survey.firstRespelt;
    throw new Fault(
      example?.offset ?? 0,
      `the number ${excerpt(example?.text ?? '')} in column "${name}" is ambiguous: the decimal mark may be a point or a comma.`,
      `Set "decimal" on the connection to "." or ",".`,
    );
  }

  return candidates.map((readings, index) => {
    const choose = readings[0]?.profile.kind === 'number' ? chooseNumber : chooseDate;
    return readings.length > 0
      ? choose(readings, surveys[index] as ColumnSurvey, layout.names[index] as string)
      : undefined;
  });
}
