// A file's text as it is being changed, with its history. The text is the only truth: forms and canvas read it.
import { type Answer, at, call } from '../api.ts';

export type Stored = Answer<'readFile'>;

const MOST_UNDONE = 200;
/** Keystrokes in one field that come closer than this are undone together. */
const PAUSE = 1500;

const withBareNewlines = (text: string): string => text.replace(/\r\n?/g, '\n');

export class Draft {
  /** Its lines end in "\n", whatever the file's do. */
  text: string;
  private readonly past: string[] = [];
  private future: string[] = [];
  private typing: { field: unknown; at: number; before: string } | undefined;
  private readonly listeners = new Set<() => void>();
  private changes = 0;

  /** `starter` is the text of a file that does not exist yet. */
  constructor(
    readonly file: string,
    public stored: Stored,
    private readonly starter: string,
  ) {
    this.text = this.baseText;
  }

  private get baseText(): string {
    return this.stored.version === null ? this.starter : withBareNewlines(this.stored.text);
  }

  get isChanged(): boolean {
    return this.text !== this.baseText;
  }

  get canUndo(): boolean {
    return this.past.length > 0;
  }

  get canRedo(): boolean {
    return this.future.length > 0;
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  readonly snapshot = (): number => this.changes;

  /** `field` is whatever is being typed in. */
  write(text: string, field?: unknown): void {
    if (text === this.text) return;
    const goesOn = field !== undefined && this.typing?.field === field && Date.now() - this.typing.at < PAUSE;
    if (!goesOn && this.past.push(this.text) > MOST_UNDONE) this.past.shift();
    this.future = [];
    const before = this.textBefore(field);
    this.show(text);
    this.typing = { field, at: Date.now(), before };
  }

  /** Changes are made to this, so that a field that is emptied and typed again keeps its line and its comment. */
  textBefore(field: unknown): string {
    return field !== undefined && this.typing?.field === field ? this.typing.before : this.text;
  }

  undo(): void {
    this.travel(this.past, this.future);
  }

  redo(): void {
    this.travel(this.future, this.past);
  }

  /** Takes what is on disk. What it replaces can be had back with `undo`. */
  load(stored: Stored): void {
    this.stored = stored;
    this.write(this.baseText);
    this.show(this.text);
  }

  /** The server refuses if the file is no longer as it was read. */
  async save(): Promise<void> {
    const { text, version } = this.stored;
    const body = { text: text.includes('\r\n') ? this.text.replaceAll('\n', '\r\n') : this.text, version };
    this.stored = await call<'writeFile'>('PUT', at`file?path=${this.file}`, body);
    this.show(this.text);
  }

  private travel(from: string[], to: string[]): void {
    const text = from.pop();
    if (text === undefined) return;
    to.push(this.text);
    this.show(text);
  }

  private show(text: string): void {
    this.text = text;
    this.typing = undefined;
    this.changes++;
    for (const listener of this.listeners) listener();
  }
}

/** Drafts outlive their page, so that a session that expires loses nothing. */
export const drafts = new Map<string, Draft>();
