// Puts values into a shell command as references to environment variables, so that the shell never parses them.
import { Failure } from '../common/failure.ts';
import type { Insert, Template } from './template.ts';

export interface ShellCommand {
  script: string;
  environment: Record<string, string>;
}

export type ShellFamily = 'posix' | 'cmd';

type Place = 'bare' | 'backticks' | 'single' | 'ansi' | 'double' | 'arithmetic' | 'comment' | 'document' | 'literal';

interface HereDocument {
  end: string;
  quoted: boolean;
  stripsTabs: boolean;
}

const HERE_DOCUMENT = /<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()'"\\])+)/y;

/** Follows just enough of the shell's grammar to tell how the text at a point is quoted. */
class QuoteTracker {
  private readonly open: { place: Place; closer?: string }[] = [{ place: 'bare' }];
  private readonly documents: HereDocument[] = [];
  /** The text ends in a `$` or a backslash that would act on whatever comes next. */
  dangling: '$' | '\\' | undefined;

  get place(): Place {
    return this.open.at(-1)?.place ?? 'bare';
  }

  get inArithmetic(): boolean {
    return this.open.findLast(({ closer }) => closer !== '"' && closer !== '}')?.place === 'arithmetic';
  }

  read(text: string): void {
    this.dangling = undefined;
    for (let at = 0; at < text.length; ) at += this.step(text, at);
  }

  private enter(place: Place, closer: string | undefined, length: number): number {
    this.open.push({ place, closer });
    return length;
  }

  /** Takes one token, and gives its length. */
  private step(text: string, at: number): number {
    const { place } = this;
    const character = text[at];
    const closer = this.open.at(-1)?.closer;
    if (character === '\n' && place === 'comment') {
      this.open.pop();
      return 0;
    }
    if (closer !== undefined && text.startsWith(closer, at)) {
      this.open.pop();
      return closer.length;
    }
    if (character === '\n' && place !== 'single' && place !== 'double' && place !== 'ansi')
      return this.newLine(text, at);
    if (place === 'single' || place === 'comment' || place === 'literal') return 1;
    if (at === text.length - 1 && (character === '\\' || (character === '$' && place !== 'ansi'))) {
      this.dangling = character;
    }
    if (character === '\\') return 2;
    if (place === 'ansi') return 1;
    if (text.startsWith('$$', at)) return 2;
    if (text.startsWith('$((', at)) return this.enter('arithmetic', '))', 3);
    if (text.startsWith('$(', at)) return this.enter('bare', ')', 2);
    if (character === '`') return this.enter('backticks', '`', 1);
    return place === 'double' || place === 'document' ? 1 : this.unquotedStep(text, at);
  }

  private unquotedStep(text: string, at: number): number {
    const character = text[at];
    if (character === '"') return this.enter('double', '"', 1);
    if (this.place === 'arithmetic') return character === '(' ? this.enter('arithmetic', ')', 1) : 1;
    if (character === "'") return this.enter('single', "'", 1);
    if (text.startsWith("$'", at)) return this.enter('ansi', "'", 2);
    if (text.startsWith('((', at)) return this.enter('arithmetic', '))', 2);
    if (character === '(') return this.enter('bare', ')', 1);
    if (character === '#' && /[\s;&|(]/.test(text[at - 1] ?? this.previous)) return this.enter('comment', undefined, 1);
    // A pattern's ")" closes nothing, so a case is a level of its own.
    if (/[\s;&|(]/.test(text[at - 1] ?? this.previous) && /^case\s/.test(text.slice(at, at + 5))) {
      return this.enter('bare', 'esac', 4);
    }
    if (text.startsWith('<<<', at)) return 3;
    HERE_DOCUMENT.lastIndex = at;
    const [opener, dash, word] = (character === '<' && HERE_DOCUMENT.exec(text)) || [];
    if (opener === undefined || word === undefined) return 1;
    this.documents.push({ end: word.replace(/['"\\]/g, ''), quoted: /['"\\]/.test(word), stripsTabs: dash === '-' });
    return opener.length;
  }

  /** Stands for what came before the text: nothing at first, later a value. */
  previous = ' ';

  private newLine(text: string, at: number): number {
    const [document] = this.documents;
    if (!document) return 1;
    if (!this.open.some(({ place }) => place === 'document' || place === 'literal')) {
      this.open.push({ place: document.quoted ? 'literal' : 'document' });
    }
    const end = text.indexOf('\n', at + 1);
    const line = text.slice(at + 1, end < 0 ? undefined : end);
    if (end < 0 || (document.stripsTabs ? line.replace(/^\t+/, '') : line) !== document.end) return 1;
    this.documents.shift();
    this.open.pop();
    return end - at;
  }
}

function posixReference(variable: string, tracker: QuoteTracker, { source }: Insert): string {
  const reference = `\${${variable}}`;
  if (tracker.inArithmetic) {
    throw new Failure(
      `${source} stands in $((…)), where the shell would evaluate it.`,
      'Compute it in an "assign" task.',
    );
  }
  switch (tracker.place) {
    case 'literal':
      throw new Failure(
        `${source} stands in a quoted here-document, where no value can reach it.`,
        'Take the quotes off the word after "<<".',
      );
    case 'single':
      return `'"${reference}"'`;
    case 'ansi':
      return `'"${reference}"$'`;
    case 'double':
    case 'document':
      return reference;
    default:
      return `"${reference}"`;
  }
}

/** `cmd` needs delayed expansion (`/v:on`), which comes after its parsing. */
export function renderShell({ parts }: Template, family: ShellFamily = 'posix'): ShellCommand {
  const command: ShellCommand = { script: '', environment: {} };
  const tracker = new QuoteTracker();
  let unread = '';
  for (const [index, part] of parts.entries()) {
    if (typeof part === 'string' || part.value.type === 'shell') {
      unread += typeof part === 'string' ? part : (part.value.text ?? '');
      continue;
    }
    if (part.value.text?.includes('\0')) {
      throw new Failure(`${part.source} holds a NUL character, which a command cannot take.`, 'Remove it first.');
    }
    const variable = `MILLRACE_VALUE_${index}`;
    command.environment[variable] = part.value.text ?? '';
    if (family === 'cmd') command.script += `${unread}!${variable}!`;
    else {
      tracker.read(unread);
      tracker.previous = '_';
      const text = tracker.dangling ? `${unread.slice(0, -1)}\\${tracker.dangling}` : unread;
      command.script += text + posixReference(variable, tracker, part);
    }
    unread = '';
  }
  command.script += unread;
  return command;
}
