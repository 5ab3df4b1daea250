import { isJson } from '../../../common/json.ts';
import type { LogicalType } from '../../types.ts';
import type { DeclaredColumn } from '../inference/declared-type.ts';
import { respellNumber, withUnsignedZero } from '../inference/number-spelling.ts';
import { Profile } from '../inference/profile.ts';
import { spells } from '../inference/shapes.ts';
import { excerpt } from '../text-file.ts';
import { endOfNumber, type JsonScanner } from './scanner.ts';

/** Whether a string is written out again just as it stands, if it is typed as a date or time. */
function survivesTyping(bytes: Buffer, start: number, end: number, kind: Profile['kind']): boolean {
  if (kind === 'number' || kind === 'boolean') return false;
  if (kind !== 'timestamp' && kind !== 'timestamptz') return true;
  // A timestamptz keeps the instant, and loses any offset.
  const keepsZone = kind === 'timestamp' || spells(bytes, end - 1, 'Z') || spells(bytes, end - 6, '+00:00');
  return keepsZone && spells(bytes, start + 10, 'T');
}

/** The number at the scanner, as wire CSV spells it. */
export function plainNumber(scanner: JsonScanner): string | undefined {
  return withUnsignedZero(respellNumber(scanner.json(), '.', true));
}

/** The kinds of value that one key has had. */
export class JsonColumn {
  /** The last row that had this key. */
  row = 0;
  hasRespeltNumber = false;
  private hasBoolean = false;
  private hasNumber = false;
  private hasString = false;
  /** Whether only JSON can hold the values. */
  private needsJson = false;
  /** Whether a string, without its quotes, could be taken for a number or a boolean. */
  private hasLookAlike = false;
  private numbers: Profile | undefined = new Profile();
  private strings: Profile | undefined = new Profile();

  constructor(
    readonly declared: DeclaredColumn | undefined,
    private readonly keepsKinds = false,
  ) {}

  observe(scanner: JsonScanner): void {
    const { kind } = scanner;
    if (kind === 'null') return;
    if (kind === 'string') this.observeString(scanner);
    else if (kind === 'number') this.observeNumber(scanner);
    else if (kind === 'boolean') this.hasBoolean = true;
    else if (isJson(scanner.json())) this.needsJson = true;
    else throw scanner.fault(`the value ${excerpt(scanner.json())} is not valid JSON.`);
    if (this.declared) this.convert(scanner, this.declared);
  }

  convert(scanner: JsonScanner, declared: DeclaredColumn): string | null {
    return declared.isJson ? scanner.json() : declared.convert(scanner.text(), scanner.offset);
  }

  get type(): LogicalType {
    if (this.declared) return this.declared.type;
    const kinds = Number(this.hasBoolean) + Number(this.hasNumber) + Number(this.hasString);
    if (this.needsJson || (kinds > 1 && (this.hasLookAlike || this.keepsKinds))) return { kind: 'json' };
    if (kinds > 1) return { kind: 'text' };
    if (this.hasNumber) return this.numbers?.type ?? { kind: 'json' };
    return this.hasBoolean ? { kind: 'boolean' } : (this.strings?.type ?? { kind: 'text' });
  }

  private observeNumber(scanner: JsonScanner): void {
    this.hasNumber = true;
    if (!this.numbers || this.numbers.accept(scanner.bytes, scanner.start, scanner.end)) return;
    this.hasRespeltNumber = true;
    if (!this.numbers.acceptText(plainNumber(scanner) ?? '')) this.numbers = undefined;
  }

  private observeString(scanner: JsonScanner): void {
    const { bytes } = scanner;
    const start = scanner.start + 1;
    const end = scanner.end - 1;
    this.hasString = true;
    // Decoding finds the escapes that are not valid.
    if (scanner.escaped) this.hasLookAlike = /^(true|false|-?\d[-+.\deE]*)$/.test(scanner.text()) || this.hasLookAlike;
    else
      this.hasLookAlike ||=
        endOfNumber(bytes, start) === end || spells(bytes, start, 'true"') || spells(bytes, start, 'false"');
    const { strings } = this;
    if (strings && !(strings.accept(bytes, start, end) && survivesTyping(bytes, start, end, strings.kind))) {
      this.strings = undefined;
    }
  }
}
