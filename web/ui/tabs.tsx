import type { KeyboardEvent, ReactNode } from 'react';

interface Props {
  label: string;
  tabs: readonly string[];
  chosen: string;
  onChoose(tab: string): void;
}

export function Tabs({ label, tabs, chosen, onChoose }: Props): ReactNode {
  function move({ key, currentTarget }: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const next = currentTarget.children[(tabs.indexOf(chosen) + step + tabs.length) % tabs.length] as HTMLElement;
    next.focus();
    next.click();
  }
  return (
    <div className="tab-list" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === chosen}
          tabIndex={tab === chosen ? 0 : -1}
          onClick={() => onChoose(tab)}
        >
          {tab}
        </button>
      ))}
    </div>
  );
}
