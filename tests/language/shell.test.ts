import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderShell } from '../../src/language/shell.ts';

function render(script, text, type = 'untyped') {
  const value = { source: '{pipeline:v}', value: { type, text } };
  return renderShell({
    $syntax: 'shell',
    parts: script.split('§').flatMap((part, index) => (index ? [value, part] : [part])),
  });
}

const PLACES = [
  "printf '<%s>' §",
  'printf "<%s>" "§"',
  "printf '%s' '<§>'",
  "printf %s \\<§'>'",
  'printf %s "$(printf \'<%s>\' §)"',
  'printf %s "$(printf %s "<§>")"',
  'printf %s "`printf \'<%s>\' §`"',
  "# it's a comment\nprintf '<%s>' §",
  'printf %s "$(cat <<END\n<§>\nEND\n)"',
  "cat <<'END' >/dev/null\nit's\nEND\nprintf '<%s>' §",
  'printf %s "$(case a in a) printf \'<%s>\' §;; esac)"',
  'printf "<%s>" "${unset:-§}"',
  ": \"it's\" 'a \"' \\'; printf '<%s>' §",
];

const hostile = fc
  .array(fc.constantFrom(...' \t\n\'"\\`$;&|*?~#!{}()<>=-é😀', '$(echo x)', '$HOME', 'END', 'a'), { maxLength: 12 })
  .map((pieces) => pieces.join(''));

test.each(['/bin/sh', 'bash'])('in %s a value is one piece of text wherever it stands', (shell) => {
  const property = fc.property(hostile, (text) => {
    const rendered = PLACES.map((place) => render(place, text));
    const script = rendered.map((each) => each.script).join('\n');
    const env = Object.assign({ PATH: process.env.PATH }, ...rendered.map((each) => each.environment));
    expect(spawnSync(shell, ['-c', script], { env, encoding: 'utf8' }).stdout).toBe(`<${text}>`.repeat(PLACES.length));
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ['echo $((1 + §))', /would evaluate it/],
  ['echo "$((§))"', /would evaluate it/],
  ["cat <<'END'\n§\nEND", /quoted here-document/],
  ['cat <<\\END\n§\nEND', /quoted here-document/],
])('%j is refused', (script, message) => {
  expect(() => render(script, '1')).toThrow(message);
});

test('a variable of the type shell is spliced', () => {
  expect(render('ls §', '-l | wc', 'shell')).toEqual({ script: 'ls -l | wc', environment: {} });
});
