// An array of objects, one object or a run of them, laid out in any way, as one object on each line.
import { Failure } from '../../common/failure.ts';
import { BACKSLASH, COLON, COMMA, LF, QUOTE, SPACE } from '../../connectors/formats/bytes.ts';
import type { TextFile } from '../../connectors/formats/text-file.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import type { JsonObject } from '../../language/nifi/json/value.ts';

const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** It finds only where each record starts and ends. Whoever reads the lines checks what is in them. */
export class JsonSplitter {
  private readonly wanted: string | undefined;
  private count = 0;
  /** Inside a record, how many brackets are open. */
  private depth = 0;
  private inString = false;
  private isEscaped = false;
  private place: 'seeking' | 'outside' | 'opened' | 'after record' | 'after comma';
  /** While seeking: the last string, and how many brackets are open. */
  private key = '';
  private outerDepth = 0;
  private isFound = false;

  /** @param field The key whose value holds the records, if they are not at the top. */
  constructor(private readonly field?: string) {
    this.wanted = field && Buffer.from(JSON.stringify(field).slice(1, -1)).toString('latin1');
    this.place = field ? 'seeking' : 'outside';
  }

  split(chunk: Buffer): Buffer {
    const lines = Buffer.allocUnsafe(Math.ceil(chunk.length * 1.5) + 1);
    let size = 0;
    for (let at = 0; at < chunk.length; ) {
      if (this.depth === 0 && !this.startsRecord(chunk[at] as number)) {
        at++;
        continue;
      }
      let { depth, inString, isEscaped } = this;
      do {
        const byte = chunk[at++] as number;
        if (inString) {
          if (isEscaped) isEscaped = false;
          else if (byte === BACKSLASH) isEscaped = true;
          else if (byte === QUOTE) inString = false;
        } else if (byte === QUOTE) inString = true;
        else if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
        else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) depth--;
        else if (byte <= SPACE) {
          // One space stays, so that `1 2` does not become a number.
          if (size === 0 || lines[size - 1] !== SPACE) lines[size++] = SPACE;
          continue;
        }
        lines[size++] = byte;
      } while (depth > 0 && at < chunk.length);
      [this.depth, this.inString, this.isEscaped] = [depth, inString, isEscaped];
      if (depth === 0) lines[size++] = LF;
    }
    return lines.subarray(0, size);
  }

  end(): void {
    if (this.depth > 0 || this.outerDepth > 0 || !['seeking', 'outside'].includes(this.place))
      throw new Failure(`The JSON is cut short, at record ${this.count}.`, 'Check what made it.');
    if (this.field && !this.isFound)
      throw new Failure(`The JSON has no field "${this.field}".`, 'Correct "starting_field_name".');
  }

  private startsRecord(byte: number): boolean {
    const { place } = this;
    const outside = this.field ? 'seeking' : 'outside';
    if (place === 'seeking') this.seek(byte);
    else if (byte <= SPACE) return false;
    else if (byte === OPEN_OBJECT && place !== 'after record') {
      this.place = place === 'outside' ? outside : 'after record';
      this.count++;
      return true;
    } else if (byte === OPEN_LIST && place === 'outside') this.place = 'opened';
    else if (byte === COMMA && place === 'after record') this.place = 'after comma';
    else if (byte === CLOSE_LIST && (place === 'opened' || place === 'after record')) this.place = outside;
    else {
      const expected = place === 'after record' ? '"," or "]"' : 'an object';
      throw new Failure(
        `At record ${this.count + 1}, the JSON has ${JSON.stringify(String.fromCharCode(byte))} where ${expected} should be.`,
        'Records are an array of objects, one object, or one object after another.',
      );
    }
    return false;
  }

  private seek(byte: number): void {
    if (this.inString) {
      this.inString = this.isEscaped || byte !== QUOTE;
      this.isEscaped = !this.isEscaped && byte === BACKSLASH;
      if (this.inString && this.key.length <= (this.wanted?.length ?? 0)) this.key += String.fromCharCode(byte);
    } else if (byte === QUOTE) [this.inString, this.key] = [true, ''];
    else if (byte === COLON && this.key === this.wanted) [this.place, this.isFound] = ['outside', true];
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) this.outerDepth++;
    else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) this.outerDepth--;
  }
}

/** The lines must be known to hold objects. */
export async function* objectsOfLines(file: TextFile): AsyncIterable<JsonObject[]> {
  for await (const { bytes } of file.windows()) {
    const lines = bytes.toString('utf8', 0, bytes.length - 1).split('\n');
    yield lines.map((line) => parseJson(line) as JsonObject);
  }
}
