import { type ReactNode, useEffect, useState } from 'react';

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const relative = new Intl.RelativeTimeFormat('en');
const full = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** The present time. It draws its component again every so many milliseconds. */
export function useNow(every: number | false): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = every ? setInterval(() => tick(Date.now()), every) : undefined;
    return () => clearInterval(timer);
  }, [every]);
  return Date.now();
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (seconds < 1) return `${Math.max(0, Math.round(milliseconds))} ms`;
  if (seconds < 60) return `${Math.floor(milliseconds / 100) / 10} s`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** In the browser's zone. */
export function Moment({ at }: { at: string | null }): ReactNode {
  return at ? (
    <time dateTime={at} title={at}>
      {full.format(new Date(at))}
    </time>
  ) : (
    '–'
  );
}

export function Ago({ at }: { at: string }): ReactNode {
  const gap = Date.parse(at) - useNow(15_000);
  const [unit, size = 1] = UNITS.find(([, each]) => Math.abs(gap) >= each) ?? [];
  const soon = gap > 5000 ? 'within a minute' : 'just now';
  return (
    <time dateTime={at} title={full.format(new Date(at))}>
      {unit ? relative.format(Math.round(gap / size), unit) : soon}
    </time>
  );
}

export interface Span {
  status: string;
  startedAt: string | null;
  endedAt: string | null;
}

/** Work that was cut off by a crash has no end. */
export const hasDuration = ({ status, startedAt, endedAt }: Span): boolean =>
  startedAt !== null && (status === 'STARTED' || endedAt !== null);

/** It counts up while the work goes on. */
export function Took({ of: { status, startedAt, endedAt } }: { of: Span }): ReactNode {
  const isRunning = status === 'STARTED';
  const now = useNow(isRunning && 1000);
  if (!startedAt || !(isRunning || endedAt)) return '–';
  if (endedAt && !isRunning) return formatDuration(Date.parse(endedAt) - Date.parse(startedAt));
  return formatDuration(Math.max(1, Math.round((now - Date.parse(startedAt)) / 1000)) * 1000);
}
