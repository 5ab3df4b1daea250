import type { ReactNode } from 'react';

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange(value: string): void;
}): ReactNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  );
}

export function matching(wanted: string, ...texts: (string | null | undefined)[]): boolean {
  return texts.join('\n').toLowerCase().includes(wanted.trim().toLowerCase());
}
