import { LogOut, SunMoon, Waves } from 'lucide-react';
import { type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { call, queries, useEvents, useGet } from './api.ts';
import { pages } from './pages/list.ts';
import { SignIn } from './pages/sign-in.tsx';
import { useMay, useUser } from './session.ts';
import { Guard } from './ui/guard.tsx';
import { Empty, Fault, Loaded } from './ui/states.tsx';

const REFRESH = 500;
/** The answers that each event puts out of date, by the first step of their paths. */
const OUTDATED = {
  runs: ['overview', 'runs', 'workflows'],
  definitions: ['overview', 'workflows', 'definitions', 'flows', 'connections', 'lineage'],
};

document.documentElement.dataset.theme = localStorage.theme ?? '';

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  localStorage.theme = dataset.theme = isDark ? 'light' : 'dark';
}

/** Gives whether the server can be heard. */
function useFreshAnswers(): boolean {
  const [isHeard, setHeard] = useState(true);
  const outdated = useRef(new Set<string>());
  const note = (names: string[]) => (): void => {
    if (outdated.current.size === 0) {
      setTimeout(() => {
        for (const name of outdated.current)
          void queries.invalidateQueries({ queryKey: [name] }, { cancelRefetch: false });
        outdated.current.clear();
      }, REFRESH);
    }
    for (const name of names) outdated.current.add(name);
  };
  useEvents('events', {
    runs: note(OUTDATED.runs),
    definitions: note(OUTDATED.definitions),
    open() {
      setHeard(true);
      note(Object.values(OUTDATED).flat())();
    },
    error() {
      setHeard(false);
      note(['session'])();
    },
  });
  return isHeard;
}

function SignedIn(): ReactNode {
  const [here] = useLocation();
  const may = useMay();
  const allowed = pages.filter(({ role = 'viewer' }) => may(role));
  const signOut = (): Promise<void> => call('DELETE', 'session').then(() => location.reload());
  const isHeard = useFreshAnswers();
  const main = useRef<HTMLElement>(null);
  // Each page starts at its top, with the keyboard in it.
  useEffect(() => {
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [here]);
  return (
    <div className="shell">
      <nav aria-label="Main">
        <Link href="/" className="brand">
          <Waves /> Millrace
        </Link>
        {allowed.map(
          ({ path, menu }) =>
            menu && (
              <Link
                key={path}
                href={path}
                title={menu.label}
                className={menu.startsGroup ? 'starts-group' : undefined}
                aria-current={here === path || here.startsWith(`${path}/`) ? 'page' : undefined}
              >
                <menu.icon /> {menu.label}
              </Link>
            ),
        )}
        <footer>
          <Link href="/account">{useUser()?.name}</Link>
          <button
            type="button"
            className="quiet"
            onClick={switchTheme}
            aria-label="Switch between light and dark"
            title="Light or dark"
          >
            <SunMoon />
          </button>
          <button type="button" className="quiet" onClick={signOut} aria-label="Sign out" title="Sign out">
            <LogOut />
          </button>
        </footer>
      </nav>
      <main ref={main} tabIndex={-1}>
        <Guard place={here}>
          <Suspense>
            <Switch>
              {allowed.map(({ path, component: Shown }) => (
                <Route key={path} path={path}>
                  <Shown />
                </Route>
              ))}
              <Route>
                <Empty title="There is no such page">Its address is wrong, or your role cannot see it.</Empty>
              </Route>
            </Switch>
          </Suspense>
        </Guard>
      </main>
      {!isHeard && (
        <div className="unheard">
          <Fault error="The server cannot be reached, so this page may be out of date." />
        </div>
      )}
    </div>
  );
}

export function Shell(): ReactNode {
  const [here] = useLocation();
  return (
    <Loaded query={useGet<'getSession'>('session')}>
      {({ user, oidc }) => (user && here !== '/sign-in' ? <SignedIn /> : <SignIn hasProvider={oidc} />)}
    </Loaded>
  );
}
