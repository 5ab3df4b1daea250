import { readFileSync, statSync } from 'node:fs';
import { Failure } from '../common/failure.ts';
import type { Value } from '../language/value.ts';

const MOST_BYTES = 16 * 1024 * 1024;
const FIX = 'Write name=value on each line. For several lines write name<<END, the lines, and END.';

/** Reads the file that a command knows as `$MILLRACE_OUTPUT`. */
export function readOutputs(path: string): [name: string, value: Value][] {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (size === 0) return [];
  if (size > MOST_BYTES) throw new Failure('$MILLRACE_OUTPUT holds more than 16 MB.', 'Pass large data in a file.');

  const lines = decode(readFileSync(path)).split(/\r?\n/);
  const outputs: [string, Value][] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    if (line.trim() === '') continue;
    const [, name, operator, rest = ''] = /^\s*([\p{L}_][\p{L}\p{N}_-]*)\s*(=|<<)(.*)$/su.exec(line) ?? [];
    const end = operator === '<<' ? lines.indexOf(rest.trim(), at + 1) : at;
    if (name === undefined) throw new Failure(`Line ${at + 1} of $MILLRACE_OUTPUT does not set a name.`, FIX);
    if (end < 0) throw new Failure(`The output "${name}" in $MILLRACE_OUTPUT has no closing line.`, FIX);
    outputs.push([name, { type: 'untyped', text: operator === '=' ? rest : lines.slice(at + 1, end).join('\n') }]);
    at = end;
  }
  return outputs;
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Failure('$MILLRACE_OUTPUT is not UTF-8 text.', 'Convert it, with iconv for example.');
  }
}
