import { strToU8, zipSync } from 'fflate';

const STYLES = { date: 1, time: 2, stamp: 3, hours: 4, zip: 5, money: 6 };
const FORMATS = [
  '[$-F800]dddd\\,\\ mmmm\\ dd',
  'h:mm:ss AM/PM',
  'dd/mm/yyyy hh:mm:ss.000',
  '[h]:mm',
  '00000',
  '#,##0.00 &quot;USD&quot;;[Red]-0.00',
];

/** A cell is a number, a text, `[style, number]`, raw XML as `{xml}`, or undefined. */
function cellXml(value, address) {
  if (value === undefined) return '';
  if (value.xml) return `<c r="${address}" ${value.xml}</c>`;
  if (typeof value === 'string') return `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const [style, number] = Array.isArray(value) ? value : ['', value];
  return `<c r="${address}" s="${STYLES[style] ?? 0}"><v>${number}</v></c>`;
}

export function workbook(sheets, { settings = '', strings = '', hidden = '', edit = (xml) => xml, level = 6 } = {}) {
  const link = (id, kind, target) => `<Relationship Id="${id}" Type="http://x/${kind}" Target="${target}"/>`;
  const entries = Object.entries(sheets);
  const rowXml = (row, at) =>
    `<row r="${at + 1}">${row.map((cell, column) => cellXml(cell, 'ABCDEFG'[column] + (at + 1))).join('')}</row>`;
  const parts = {
    '_rels/.rels': `<Relationships>${link('a', 'officeDocument', '/xl/workbook.xml')}</Relationships>`,
    'xl/workbook.xml': `<workbook>${settings}<sheets>${entries.map(([name], at) => `<sheet name="${name}" sheetId="9" state="${name === hidden ? 'veryHidden' : 'visible'}" r:id="s${at}"/>`).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${entries.map((_, at) => link(`s${at}`, 'worksheet', `${9 - at}.xml`)).join('')}${link('t', 'styles', 'styles.xml')}${link('u', 'sharedStrings', 'strings.xml')}</Relationships>`,
    'xl/styles.xml': `<styleSheet><numFmts>${FORMATS.map((code, at) => `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>`).join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/>${FORMATS.map((_, at) => `<xf numFmtId="${164 + at}"/>`).join('')}</cellXfs></styleSheet>`,
    'xl/strings.xml': `<sst>${strings}</sst>`,
    ...Object.fromEntries(
      entries.map(([, rows], at) => [
        `xl/${9 - at}.xml`,
        edit(`<worksheet><sheetData>${rows.map(rowXml).join('')}</sheetData></worksheet>`),
      ]),
    ),
  };
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])), { level }),
  );
}
