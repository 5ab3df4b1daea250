import { Component, type ReactNode } from 'react';
import { Empty } from './states.tsx';

type State = { place: string; error?: unknown };

/** Keeps the menu when a page breaks, as when its script went with an upgrade of the server. */
export class Guard extends Component<{ place: string; children: ReactNode }, State> {
  override state: State = { place: this.props.place };

  static getDerivedStateFromError = (error: unknown): object => ({ error });

  static getDerivedStateFromProps({ place }: { place: string }, state: { place: string }): object | null {
    return place === state.place ? null : { place, error: undefined };
  }

  override render(): ReactNode {
    if (this.state.error === undefined) return this.props.children;
    return (
      <Empty title="This page could not be shown">
        <p>{String(this.state.error)}</p>
        <button type="button" className="more" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    );
  }
}
