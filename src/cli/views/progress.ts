import { counted, grouped } from '../../common/count.ts';
import type { Progress } from '../../connectors/connector.ts';

const BAR = 16;

export function describeProgress({ rows, fraction, label }: Progress, elapsed: number): string {
  const filled = Math.round(Math.min(1, fraction ?? 0) * BAR);
  const bar =
    fraction === undefined
      ? ''
      : `${'█'.repeat(filled)}${'░'.repeat(BAR - filled)} ${Math.min(100, Math.floor(fraction * 100))}%`;
  const rate = elapsed > 0 && rows > 0 ? `${grouped((rows * 1000) / elapsed)}/s` : '';
  return [bar, counted(rows, 'row'), rate, label].filter(Boolean).join('  ');
}
