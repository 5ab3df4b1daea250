import { respellNumber } from '../inference/number-spelling.ts';
import { BadXml } from './xml.ts';

/** Excel writes 1.1 as 1.1000000000000001. The shortest spelling of the same double is what was typed. */
export function numberText(written: string, width = 0, decimals: number | undefined, row: number): string {
  if (Number.isNaN(Number(written))) throw new BadXml(`a number in row ${row} is not one`);
  const shortest = /^-?[1-9]\d*$/.test(written) ? written : String(Number(written));
  const text = shortest.includes('e') ? (respellNumber(shortest, '.', true) ?? shortest) : shortest;
  if (/^\d+$/.test(text) && width > 0) return text.padStart(width, '0');
  const [whole, fraction = ''] = text.split('.');
  return decimals && !text.includes('e') ? `${whole}.${fraction.padEnd(decimals, '0')}` : text;
}
