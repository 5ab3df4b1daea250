import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readdirSync, readSync, type Stats } from 'node:fs';
import { dirname, join, parse, sep } from 'node:path';
import picomatch from 'picomatch';
import { Failure } from '../../common/failure.ts';
import { statIfThere } from '../../connectors/local/complete-files.ts';
import { javaPattern } from '../../language/nifi/index.ts';
import { Content } from '../content.ts';
import type { ProcessorContext, Step, Worker } from '../processor.ts';
import type { TailOptions } from '../processors/tail-file.ts';
import { pathFrom } from './paths.ts';

const MOST_BYTES = 16 * 1024 * 1024;
const PRINTED_BYTES = 1024;
const LF = 10;
const HAS_STARTED = ':started';

/** How far a file has been read. The bytes before that place tell the file, whatever it is called by now. */
interface Place {
  position: number;
  print: string;
  inode: number;
}

class OpenFile {
  readonly stats: Stats;
  private readonly descriptor: number;

  constructor(path: string) {
    this.descriptor = openSync(path, 'r');
    this.stats = fstatSync(this.descriptor);
  }

  read(from: number, to: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, to - from));
    return bytes.subarray(0, readSync(this.descriptor, bytes, 0, bytes.length, from));
  }

  placeAt(position: number): Place {
    const hash = createHash('sha1').update(this.read(0, Math.min(position, PRINTED_BYTES)));
    hash.update(this.read(Math.max(0, position - PRINTED_BYTES), position));
    return { position, print: hash.digest('base64'), inode: this.stats.ino };
  }

  static with<Result>(path: string, use: (file: OpenFile) => Result): Result | undefined {
    if (!statIfThere(path)?.isFile()) return undefined;
    const file = new OpenFile(path);
    try {
      return use(file);
    } finally {
      closeSync(file.descriptor);
    }
  }
}

export class Tailer implements Worker {
  constructor(
    private readonly options: TailOptions,
    private readonly context: ProcessorContext,
  ) {
    this.paths();
  }

  poll(step: Step): void {
    const start = step.state.get(HAS_STARTED) ? 'Beginning of File' : this.options.initial_start_position;
    if (start !== 'Beginning of File') step.state.set(HAS_STARTED, true);
    for (const path of this.paths()) {
      if (start === 'Beginning of Time') for (const each of this.rolled(path)) this.finish(each.path, 0, path, step);
      OpenFile.with(path, (file) => {
        const known = step.state.get<Place>(path) ?? file.placeAt(start === 'Current Time' ? file.stats.size : 0);
        const isSame = known.inode === file.stats.ino && known.print === file.placeAt(known.position).print;
        const from = isSame ? known.position : this.catchUp(path, known, file, step);
        const bytes = file.read(from, Math.min(file.stats.size, from + MOST_BYTES));
        const complete = this.completePart(bytes);
        if (complete === 0 && bytes.length === MOST_BYTES) throw new Failure(`${path} has a line of over 16 MB.`);
        if (bytes.length === MOST_BYTES) step.again(0);
        this.give(bytes.subarray(0, complete), from, path, step);
        if (complete > 0 || !isSame || !step.state.get(path)) step.state.set(path, file.placeAt(from + complete));
      });
    }
  }

  private paths(): string[] {
    const { files_to_tail, tailing_mode, base_directory } = this.options;
    const { root } = this.context;
    if (tailing_mode === 'Single file' || !base_directory) return [pathFrom(files_to_tail, undefined, root)];
    const [base, pattern] = [pathFrom(base_directory, undefined, root), javaPattern(files_to_tail.evaluate())];
    const names = readdirSync(base, { recursive: true, encoding: 'utf8' });
    return names.filter((name) => pattern.matches(name.replaceAll(sep, '/'))).map((name) => join(base, name));
  }

  /** Reads the rest of a file that has been rolled, and those rolled since. Gives where the present one starts. */
  private catchUp(path: string, known: Place, present: OpenFile, step: Step): number {
    const isKnown = (file: OpenFile): boolean => file.placeAt(known.position).print === known.print;
    const byPattern = this.options.rolling_filename_pattern !== undefined;
    const rolled = this.rolled(path).filter(({ stats }) => byPattern || stats.ino === known.inode);
    const first = rolled.findLastIndex(
      (each) => (known.position > 0 || each.stats.ino === known.inode) && OpenFile.with(each.path, isKnown),
    );
    // An editor, or a restore, gives the same file another inode.
    if (first < 0) return isKnown(present) ? known.position : 0;
    for (const [index, each] of rolled.slice(first).entries())
      this.finish(each.path, index === 0 ? known.position : 0, path, step);
    return 0;
  }

  /** Oldest first. Without a pattern, every neighbour, of which only the file's own inode may be used. */
  private rolled(path: string): { path: string; stats: Stats }[] {
    const { rolling_filename_pattern: pattern, initial_start_position: start } = this.options;
    const { name, base } = parse(path);
    const matches = picomatch(pattern?.replace(/\$\{filename\}/g, () => name) ?? '*');
    const names = statIfThere(dirname(path)) ? readdirSync(dirname(path)) : [];
    return names
      .filter((each) => each !== base && matches(each) && (pattern !== undefined || start !== 'Beginning of Time'))
      .map((each) => ({ path: join(dirname(path), each), stats: statIfThere(join(dirname(path), each)) }))
      .flatMap(({ path: each, stats }) => (stats?.isFile() ? { path: each, stats } : []))
      .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs || (a.path < b.path ? 1 : -1));
  }

  /** A rolled file's last line is complete, with or without its ending. */
  private finish(rolled: string, start: number, path: string, step: Step): void {
    OpenFile.with(rolled, (file) => {
      for (let from = start, size = 1; size > 0; from += size) {
        const bytes = file.read(from, Math.min(file.stats.size, from + MOST_BYTES));
        size = (bytes.length === MOST_BYTES && this.completePart(bytes)) || bytes.length;
        this.give(bytes.subarray(0, size), from, path, step);
      }
    });
  }

  private completePart(bytes: Buffer): number {
    const { line_start_pattern: starts } = this.options;
    let end = bytes.lastIndexOf(LF) + 1;
    if (!starts) return end;
    // The last message may yet get more lines.
    while (end > 0) {
      const start = end > 1 ? bytes.lastIndexOf(LF, end - 2) + 1 : 0;
      if (starts.find(bytes.toString('utf8', start, end))) return start;
      end = start;
    }
    return 0;
  }

  private give(bytes: Buffer, from: number, path: string, step: Step): void {
    if (bytes.length === 0) return;
    const { name, ext } = parse(path);
    const filename = `${name}.${from}-${from + bytes.length}${ext}`;
    const item = step.create(
      undefined,
      { filename, 'mime.type': 'text/plain', 'tailfile.original.path': path },
      Content.of(bytes),
    );
    step.record('RECEIVE', item, path);
    step.send(item, 'success');
  }
}
