import type { DecimalMark } from './number-spelling.ts';
import type { Profile } from './profile.ts';

// 29 February is left to the profile.
const DAY = String.raw`(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31`;
const DATE = String.raw`(?!0000)\d\d\d\d-(?:${DAY})`;
const TIME = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?`;
const SHAPES = {
  empty: undefined,
  boolean: '(?:true|false)',
  date: DATE,
  time: TIME,
  timestamp: `${DATE}[ T]${TIME}`,
  timestamptz: String.raw`${DATE}[ T]${TIME}(?:Z|[-+](?:0\d|1[0-4])(?::[0-5]\d)?)`,
  uuid: [8, 4, 4, 4, 12].map((digits) => `[0-9a-f]{${digits}}`).join('-'),
};

/** A regular expression for values that the profile would accept and learn nothing from. It may miss some. */
export function familiarValues(profile: Profile, mark: DecimalMark = '.'): string | undefined {
  if (profile.kind !== 'number') return SHAPES[profile.kind];
  const { wholeDigits, scale, past64Bits, provesPoint } = profile;
  const upTo = (digits: number) => String.raw`-?[1-9]\d{0,${Math.min(wholeDigits, digits) - 1}}`;
  const whole = wholeDigits < 19 || past64Bits ? upTo(wholeDigits) : String.raw`${upTo(18)}|-?[1-8]\d{18}`;
  if (provesPoint) return String.raw`(?:${whole}|0|-0(?=[${mark}]0*[1-9]))(?:[${mark}]\d{1,${scale}})?`;
  return scale === 0 ? `(?:${whole}|0)` : String.raw`(?:${upTo(3)}[${mark}]\d\d\d|${whole}|0)`;
}
