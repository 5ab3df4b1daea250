import { codeOf, messageOf } from '../../common/failure.ts';
import { type Cause, ServerError } from '../servers/errors.ts';

const CAUSES: [Cause, RegExp][] = [
  ['duplicate', /^ORA-00001$/],
  ['reference', /^ORA-0229[12]$/],
  // The last range is that of triggers' refusals.
  ['value', /^ORA-(0140[07]|01426|01438|01461|01722|018\d\d|02290|12899|14400|20\d{3})$/],
  ['privilege', /^ORA-(01031|01950)$/],
  ['lost', /^(NJS-(003|500|501|521)|ORA-(00028|01012|01089|01092|02396|0311[34]|03135))$/],
];

export function fromDriver(error: unknown): unknown {
  const code = codeOf(error) ?? '';
  if (!/^(ORA|NJS)-/.test(code)) return error;
  const message = messageOf(error)
    .replace(/\nHelp: .*/s, '')
    .replaceAll('\n', ' ');
  return new ServerError(message, CAUSES.find(([, codes]) => codes.test(code))?.[0], Number(code.slice(4)));
}

/** Whether a login failed because the server or its listener said no. */
export const isRefusal = (error: unknown): boolean => /^(ORA-|NJS-51[189])/.test(codeOf(error) ?? '');
