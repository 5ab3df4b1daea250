import type { Element } from '../../xml.ts';

export interface PortType {
  kind: 'string' | 'integer' | 'bigint' | 'decimal' | 'double' | 'datetime' | 'binary';
  precision: number;
  scale: number;
}

/** PowerCenter's own types, and those of the databases. */
const KINDS: [RegExp, PortType['kind']][] = [
  [/^(small integer|integer|int|smallint|tinyint|byteint|bit|num(8|16|32)u?)$/, 'integer'],
  [/^(bigint|num64u?)$/, 'bigint'],
  [/^(decimal|number|numeric|money|smallmoney|u?zoned|u?packed|numchar)/, 'decimal'],
  [/^(double|real|float|binary_(double|float))/, 'double'],
  [/^(date|time|smalldatetime)/, 'datetime'],
  [/binary|raw|blob|image|byte$/, 'binary'],
];

const kinds = new Map<string, PortType['kind']>();

function kindOf(written: string): PortType['kind'] {
  const kind = kinds.get(written) ?? KINDS.find(([names]) => names.test(written.toLowerCase()))?.[1] ?? 'string';
  kinds.set(written, kind);
  return kind;
}

export function typeOf(field: Element): PortType {
  const written = field.get('DATATYPE');
  // Oracle's bare number has no fixed scale.
  const isFloating = written === 'number' && field.parent?.get('DATABASETYPE') === 'Oracle';
  const kind = isFloating ? 'double' : kindOf(written);
  return { kind, precision: Number(field.get('PRECISION')), scale: Number(field.get('SCALE')) };
}

export function typeText({ kind, precision, scale }: PortType): string {
  const places = scale > 0 ? `,${Math.min(scale, 38)}` : '';
  if (kind === 'decimal') return `decimal(${Math.min(Math.max(precision, scale, 1), 38)}${places})`;
  return kind === 'string' && precision > 0 ? `string(${precision})` : kind;
}

const isNumber = ({ kind }: PortType): boolean => ['integer', 'bigint', 'decimal', 'double'].includes(kind);

/** Whether a link between such ports can change a value. Without high precision, no scale applies in flight. */
export function converts(from: PortType, to: PortType, highPrecision: boolean): boolean {
  if (!isNumber(from) || !isNumber(to))
    return from.kind !== to.kind || (to.kind === 'string' && to.precision < from.precision);
  if (to.kind === 'integer' || to.kind === 'bigint') return from.kind !== 'integer' && from.kind !== to.kind;
  if (!highPrecision) return false;
  return from.kind !== to.kind || (to.kind === 'decimal' && (to.scale !== from.scale || to.precision < from.precision));
}
