// What a sheet's cells refer to: the workbook's date system, number formats and shared strings.
import { posix } from 'node:path';
import { Failure } from '../../../common/failure.ts';
import { suggest } from '../../../common/nearest.ts';
import type { ByteSink } from '../byte-sink.ts';
import { readZip, type ZipEntry } from '../compression/zip.ts';
import { CellText } from './cell-text.ts';
import { builtInFormat, type Epoch, type NumberFormat, parseNumberFormat } from './serials.ts';
import { BadXml, readXml, type XmlHandler } from './xml.ts';

/** They are held in memory. */
const MOST_SHARED_STRING_BYTES = 2 ** 30;

/** Names the program that last saved a workbook. Every other program puts its own name there. */
export const APPLICATION = 'Millrace';

export interface SharedStrings {
  sink: ByteSink;
  /** String `n` runs from `ends[n]` to `ends[n + 1]`. */
  ends: number[];
}

export class Workbook {
  epoch: Epoch = 1900;
  readonly sheets: { name: string; part: string; isHidden: boolean }[] = [];
  private readonly related = new Map<string, string>();

  private constructor(
    readonly name: string,
    private readonly parts: Map<string, ZipEntry>,
  ) {}

  static async open(path: string, name: string, signal: AbortSignal): Promise<Workbook> {
    const entries = await readZip(path, name, signal).catch((error: unknown) => {
      if (!(error instanceof Failure) || error.problem.includes('limit')) throw error;
      throw new Failure(`${name} is not a whole XLSX workbook.`, 'Save it as .xlsx, with no password.');
    });
    const parts = new Map(entries.map((entry) => [entry.name.replaceAll('\\', '/').toLowerCase(), entry]));
    const workbook = new Workbook(name, parts);
    await workbook.readIndex();
    return workbook;
  }

  /** The first that is not hidden, or else the one that is named or, failing that, numbered. */
  sheet(wanted: string | undefined): { name: string; part: string } {
    const { sheets } = this;
    const found = sheets.find(({ name, isHidden }) =>
      wanted === undefined ? !isHidden : name.toLowerCase() === wanted.toLowerCase(),
    );
    const sheet = found ?? sheets[Number(wanted ?? 1) - 1];
    if (sheet) return sheet;
    const names = sheets.map(({ name }) => name);
    throw new Failure(`${this.name} has no sheet${wanted ? ` "${wanted}"` : ''}.`, suggest(wanted ?? '', names));
  }

  part(path: string): ZipEntry {
    const part = this.parts.get(path.toLowerCase());
    if (part) return part;
    throw this.explain(new BadXml(`it lacks ${path}`));
  }

  explain(error: unknown): unknown {
    if (!(error instanceof BadXml)) return error;
    return new Failure(
      `${this.name} is not a sound XLSX workbook: ${error.message}.`,
      'Open it, and save it again as .xlsx.',
    );
  }

  async cellContext(): Promise<{ epoch: Epoch; formats: NumberFormat[]; strings: SharedStrings; isExact: boolean }> {
    const [formats, strings] = [await this.numberFormats(), await this.sharedStrings()];
    return { epoch: this.epoch, formats, strings, isExact: await this.isOurs() };
  }

  async isOurs(): Promise<boolean> {
    let [inApplication, isOurs] = [false, false];
    await this.read(this.parts.has('docprops/app.xml') ? 'docProps/app.xml' : undefined, {
      open(name) {
        inApplication = name === 'Application';
      },
      text(bytes, start, end) {
        isOurs ||= inApplication && bytes.toString('utf8', start, end) === APPLICATION;
      },
    });
    return isOurs;
  }

  /** By a cell's style. */
  async numberFormats(): Promise<NumberFormat[]> {
    const custom = new Map<number, NumberFormat>();
    const ids: number[] = [];
    let section = '';
    await this.read(this.related.get('styles'), {
      open(name, tag) {
        if (/^(numFmts|cellXfs|cellStyleXfs|dxfs)$/.test(name)) section = name;
        else if (name === 'xf' && section === 'cellXfs') ids.push(Number(tag.get('numFmtId') ?? 0));
        else if (name === 'numFmt' && section === 'numFmts') {
          const source = tag.get('formatCode') ?? '';
          custom.set(Number(tag.get('numFmtId')), { ...parseNumberFormat(source), source });
        }
      },
    });
    return ids.map((id) => custom.get(id) ?? { ...builtInFormat(id), source: id });
  }

  async sharedStrings(): Promise<SharedStrings> {
    const part = this.related.get('sharedStrings');
    if (part && this.part(part).size > MOST_SHARED_STRING_BYTES) {
      throw new Failure(`The texts of ${this.name} are over the limit of 1 GB.`, 'Save the sheet as CSV.');
    }
    const text = new CellText();
    const ends = [0];
    await this.read(part, {
      open: (name) => text.open(name),
      text: (bytes, start, end) => text.text(bytes, start, end),
      close(name) {
        text.close(name);
        if (name !== 'si') return;
        text.decode(ends.at(-1) as number);
        ends.push(text.sink.size);
      },
    });
    return { sink: text.sink, ends };
  }

  private async read(part: string | undefined, handler: XmlHandler): Promise<void> {
    if (part === undefined) return;
    await readXml(this.part(part).read(), handler).catch((error: unknown) => {
      throw this.explain(error);
    });
  }

  private async relationships(of: string): Promise<{ id?: string; kind: string; part: string }[]> {
    const found: { id?: string; kind: string; part: string }[] = [];
    await this.read(posix.join(posix.dirname(of), '_rels', `${posix.basename(of)}.rels`), {
      open(name, tag) {
        const part = posix.resolve('/', posix.dirname(of), tag.get('Target') ?? '').slice(1);
        if (name === 'Relationship')
          found.push({ id: tag.get('Id'), kind: posix.basename(tag.get('Type') ?? ''), part });
      },
    });
    return found;
  }

  private async readIndex(): Promise<void> {
    const main =
      (await this.relationships('')).find(({ kind }) => kind === 'officeDocument')?.part ?? 'xl/workbook.xml';
    const links = await this.relationships(main);
    for (const { kind, part } of links) this.related.set(kind, part);
    await this.read(main, {
      open: (name, tag) => {
        if (name === 'workbookPr' && /^(1|true)$/.test(tag.get('date1904') ?? '')) this.epoch = 1904;
        const link = name === 'sheet' ? links.find(({ id }) => id === tag.get('id')) : undefined;
        if (link?.kind !== 'worksheet') return;
        const isHidden = (tag.get('state') ?? 'visible') !== 'visible';
        this.sheets.push({ name: tag.get('name') ?? '', part: link.part, isHidden });
      },
    });
  }
}
