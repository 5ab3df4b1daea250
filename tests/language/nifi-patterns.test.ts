import { expect, test } from 'vitest';
import { javaPattern } from '../../src/language/nifi/index.ts';
import { replaceMatches } from '../../src/language/nifi/java/replacement.ts';

test.each([
  ['a*', 'baac', '<>b<aa><>c<>'],
  ['\\w+$', 'ab cd\r\n', 'ab <cd>\r\n'],
  ['(?m)^.', 'a\rb\nc\n', '<a>\r<b>\n<c>\n'],
  ['.+', 'a\u2028b', '<a>\u2028<b>'],
  ['(?<=\\d{2})x(?!y)', '1x 12x 12xy', '1x 12<x> 12xy'],
  ['(?i)(\\w)\\1', 'aAbc', '<aA>bc'],
  ['a++a|(?>b|bc)d', 'aaa bcd bd', 'aaa bcd <bd>'],
  ['[a-z&&[^aeiou]]+', 'strong', '<str>o<ng>'],
  ['[^\\W\\d]\\p{Punct}', '1! a!', '1! <a!>'],
  ['\\Q.*\\E+', '.** x', '<.**> x'],
  ['(?x) a \\ b # note', 'a b', '<a b>'],
  ['(a(?i)b)c', 'aBc aBC', '<aBc> aBC'],
  ['\\p{IsGreek}+|\\x{1F600}', 'aβγ😀', 'a<βγ><😀>'],
  ['(?=.).', '😀é', '<😀><é>'],
  [',(?=(?:[^"]*"[^"]*")*[^"]*$)', 'a,"b,c",d', 'a<,>"b,c"<,>d'],
  ['\\R', 'a\r\nb', 'a<\r\n>b'],
  ['a{1001}', 'a'.repeat(1002), `<${'a'.repeat(1001)}>a`],
])('%s finds what Java finds', (pattern, text, marked) => {
  expect(replaceMatches(javaPattern(pattern), text, '<$0>')).toBe(marked);
});

test('a pattern that would take Java for ever is answered, or refused', () => {
  const text = `${'a'.repeat(5000)}!`;
  expect(javaPattern('(a+)+b').matches(text)).toBe(false);
  expect(() => javaPattern('(a+)+(?=b)').matches(text)).toThrow('too many steps');
});

test('look-around works on a long text', () => {
  const pattern = javaPattern('^((?!LOG).)*$');
  expect(pattern.matches('x'.repeat(200_000))).toBe(true);
  expect(pattern.matches(`${'x'.repeat(200_000)}LOG`)).toBe(false);
});

test.each(['*a', '[a', 'a)', '\\y', '[z-a]', 'a{2,1}', '\\p{Nope}', '((a|b){999}){999}', '('.repeat(9000)])(
  'bad pattern %# is refused',
  (pattern) => {
    expect(() => javaPattern(pattern)).toThrow(expect.objectContaining({ problem: expect.any(String) }));
  },
);
