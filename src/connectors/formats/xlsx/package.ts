// The parts of a workbook other than its one sheet.
import { escapeCellText } from './cell-text.ts';
import { EXACT_DIGITS } from './sheet.ts';
import { APPLICATION } from './workbook.ts';

const SCHEMAS = 'http://schemas.openxmlformats.org';
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const TYPES = 'application/vnd.openxmlformats';
export const MAIN_NAMESPACE = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
export const XML_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
export const SHEET_PART = 'xl/worksheets/sheet1.xml';

/** A number with `n` decimals has the style `integer + n`. */
export const STYLES = { header: 1, date: 2, timestamp: 3, time: 4, integer: 5 };
const FIRST_CUSTOM_FORMAT = 164;

function styles(): string {
  const decimals = Array.from({ length: EXACT_DIGITS }, (_, count) => `0.${'0'.repeat(count + 1)}`);
  const codes = ['yyyy\\-mm\\-dd', 'yyyy\\-mm\\-dd\\ hh:mm:ss', 'hh:mm:ss', '0', ...decimals];
  const style = (format: number, font = 0) =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`;
  const font = (weight: string) => `<font>${weight}<sz val="11"/><name val="Calibri"/></font>`;
  return `<styleSheet ${MAIN_NAMESPACE}>
<numFmts count="${codes.length}">${codes.map((code, at) => `<numFmt numFmtId="${FIRST_CUSTOM_FORMAT + at}" formatCode="${code}"/>`).join('')}</numFmts>
<fonts count="2">${font('')}${font('<b/>')}</fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="${codes.length + 2}">${style(0)}${style(0, 1)}${codes.map((_, at) => style(FIRST_CUSTOM_FORMAT + at)).join('')}</cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>`;
}

function relationships(targets: Record<string, string>): string {
  const links = Object.entries(targets).map(
    ([kind, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONSHIPS}/${kind}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${links.join('')}</Relationships>`;
}

export function packageParts(sheetName: string): [name: string, content: Buffer[]][] {
  // Excel refuses these signs in a sheet's name, and more than 31 characters.
  const name = sheetName.slice(0, 31).replace(/[\\/?*[\]:\p{Cc}\p{Surrogate}]|^'|'$/gu, '_') || 'Sheet1';
  const override = (part: string, type: string) =>
    `<Override PartName="/${part}" ContentType="${TYPES}-officedocument.${type}+xml"/>`;
  const parts = {
    '[Content_Types].xml': `<Types xmlns="${SCHEMAS}/package/2006/content-types">
<Default Extension="rels" ContentType="${TYPES}-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>
${override('xl/workbook.xml', 'spreadsheetml.sheet.main')}${override(SHEET_PART, 'spreadsheetml.worksheet')}
${override('xl/styles.xml', 'spreadsheetml.styles')}${override('docProps/app.xml', 'extended-properties')}</Types>`,
    '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml', 'extended-properties': 'docProps/app.xml' }),
    'docProps/app.xml': `<Properties xmlns="${SCHEMAS}/officeDocument/2006/extended-properties"><Application>${APPLICATION}</Application></Properties>`,
    'xl/workbook.xml': `<workbook ${MAIN_NAMESPACE} xmlns:r="${RELATIONSHIPS}"><sheets><sheet name="${escapeCellText(name)}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships({ worksheet: 'worksheets/sheet1.xml', styles: 'styles.xml' }),
    'xl/styles.xml': styles(),
  };
  return Object.entries(parts).map(([part, xml]) => [part, [Buffer.from(XML_HEAD + xml)]]);
}
