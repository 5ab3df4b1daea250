// Damages good samples, and holds a parser to its promise: a result or a Failure, in time that follows the size.
import { createContext, Script } from 'node:vm';
import { expect } from 'vitest';
import { Failure } from '../../src/common/failure.ts';

/** MILLRACE_FUZZ=100 tries a hundred times as many inputs, and MILLRACE_SEED other ones. */
export const EFFORT = Number(process.env.MILLRACE_FUZZ ?? 1);
export const patience = { timeout: 60_000 * EFFORT };

/** Work that follows the size takes a hundredth of this for a swollen text, and work that follows its square more. */
const HANG_MS = 15_000;
const SWOLLEN = 300_000;
const SIGNS = [...'\'"`\\()[]{}<>,;:.$#%&*+-/=?@^|~! \t\n\r\0', '--', '/*', '*/', '${', '$$', '\r\n'];
const WORDS = ['é', '\u2028', '\ufeff', '😀', 'İ', '__proto__', 'constructor', 'toString', 'null', ''];
const NUMBERS = ['0', '-1', '00', '1.5', '255', '65536', '2147483648', '9007199254740993', '1e309', '9'.repeat(40)];
const VALUES = ['null', '[]', '{}', '""', '7', 'true', '[null]', '[[]]', '{"a": null}', '"__proto__"'];
const BYTES = [
  '\0',
  '\xff',
  '\x7f',
  '\x80',
  '\xff\xff\xff\xff',
  '\xff\xff\xff\x7f',
  '\0\0\0\0',
  '\xfe\xff\xff\xff\x0f',
];

export function dice() {
  let state = Number(process.env.MILLRACE_SEED ?? 1) * 7919;
  const below = (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
  return { below, pick: (choices) => choices[below(choices.length)] };
}

/** Samples are all texts or all buffers. */
export function* mutants(samples, count) {
  const { below, pick } = dice();
  const isBinary = Buffer.isBuffer(samples[0]);
  const texts = samples.map((sample) => (isBinary ? sample.toString('latin1') : sample));
  const piece = (text) => text.substr(below(text.length + 1), 1 + below(20));
  function replaced(text, pattern, replacement) {
    const match = pick([...text.matchAll(pattern), undefined]);
    return match ? text.slice(0, match.index) + replacement + text.slice(match.index + match[0].length) : text;
  }
  const overwritten = (head, bytes, tail) => head + bytes + tail.slice(bytes.length);
  const changes = [
    (head, tail) => head + tail.slice(1 + below(8)),
    (head, tail) => head + piece(pick(texts)) + tail,
    (head, tail) => head + pick(SIGNS) + tail,
    (head, tail) => overwritten(head, isBinary ? pick(BYTES) : pick(WORDS), tail),
    (head, tail) => overwritten(head, String.fromCharCode(below(256)), tail),
    (head, tail) => replaced(head + tail, /\d+/g, pick(NUMBERS)),
    (head, tail) => replaced(head + tail, /\w+/g, pick([...WORDS, ...(pick(texts).match(/\w+/g) ?? [])])),
    (head, tail) => replaced(head + tail, /(?<=: ?)("[^"]*"|\[[^[\]]*\]|\{[^{}]*\}|[\w.]+)/g, pick(VALUES)),
    (head, tail) => (below(3) === 0 ? head : replaced(head + tail, /.*\n/g, '')),
  ];
  for (let made = 0; made < count * EFFORT; made++) {
    let text = pick(texts);
    for (let left = 1 + below(2) * below(4); left > 0; left--) {
      const at = below(text.length + 1);
      text = pick(changes)(text.slice(0, at), text.slice(at));
    }
    yield isBinary ? Buffer.from(text, 'latin1') : text;
  }
}

/** Samples in which a short stretch is repeated until the text is long or deep, with or without what follows it. */
export function* swollen(samples, count, size = SWOLLEN) {
  const { below, pick } = dice();
  for (let made = 0; made < count * EFFORT; made++) {
    const text = pick(samples);
    const at = below(text.length);
    const stretch = below(4) === 0 ? pick(SIGNS) : text.substr(at, pick([1, 1, 2, 3, 1 + below(20)]));
    yield text.slice(0, at) + stretch.repeat(size / stretch.length) + pick([text.slice(at), text.slice(at), '', '!']);
  }
}

/** What JavaScript says of a slip in the code. A message that passes it on names no cause. */
export const INTERNAL =
  /Cannot (read|destructure|convert|use 'in')|is not (a function|iterable)|is out of range\. It|outside buffer|call stack|Invalid (typed )?\w+ length|Invalid time value/;

const call = new Script('work()');

function shown(input) {
  const text = Buffer.isBuffer(input) ? input.toString('hex') : input;
  return JSON.stringify(text.slice(0, 1500).replace(/(.{1,20}?)\1{20,}.*/s, '«$1»…'));
}

/**
 * Every sample must be read, and every input read or refused. `read` may give `{said}`, the problems that it
 * found. Each kind of fault is reported once.
 * @param isRefusal For a parser whose callers turn any error into a message.
 */
export async function withstands(
  read,
  samples,
  inputs,
  isRefusal = (error) => error instanceof Failure && !INTERNAL.test(error.message),
) {
  for (const sample of samples) await read(sample);
  const faults = new Map();
  const context = createContext();
  for (const input of inputs) {
    context.work = () => read(input);
    try {
      // Only this can interrupt a loop or a pattern that never ends.
      const result = await call.runInContext(context, { timeout: HANG_MS });
      if (result?.said && INTERNAL.test(result.said))
        throw new Error(result.said.match(`.{0,60}(${INTERNAL.source}).*`)[0]);
    } catch (error) {
      const place = /src\/[^:]+:\d+/.exec(error.stack)?.[0];
      if (!isRefusal(error))
        faults.set(
          `${place} ${error.message.replace(/\d+/g, '').slice(0, 60)}`,
          `${error.message.slice(0, 200)} at ${place}: ${shown(input)}`,
        );
    }
  }
  expect([...faults.values()].join('\n')).toBe('');
}
