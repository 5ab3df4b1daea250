import type { ReactNode } from 'react';

interface Props {
  title: string;
  /** Under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  /** Its content takes the window's height, as a canvas does. */
  fills?: boolean;
  children: ReactNode;
}

export function Page({ title, about, actions, fills, children }: Props): ReactNode {
  return (
    <div className={fills ? 'page fills' : 'page'}>
      <title>{`${title} · Millrace`}</title>
      <header>
        <div>
          <h1>{title}</h1>
          {about && <div className="about">{about}</div>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="part">
      <header className="row">
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}
