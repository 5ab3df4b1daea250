// A JDBC URL as a connection's.

const SCHEMES: Record<string, string> = {
  postgresql: 'postgres',
  mysql: 'mysql',
  mariadb: 'mysql',
  sqlserver: 'mssql',
  oracle: 'oracle',
};

export interface Translated {
  url: string;
  /** The names of the driver's settings that were not carried over. */
  leftOut: string[];
}

/** Undefined for a database that has no connector, or a form of address that has no URL. */
export function fromJdbc(jdbc: string, user: string, password: string): Translated | undefined {
  const [, file] = /^jdbc:((?:sqlite|duckdb):[^?]+)/.exec(jdbc) ?? [];
  if (file) return { url: file, leftOut: [] };
  const [, driver = '', host, path, rest = ''] =
    /^jdbc:(\w+):(?:\/\/|thin:@(?:\/\/)?)([\w.-]+(?::\d+)?)(?:\/([^?;]*))?([?;].*)?$/.exec(jdbc.trim()) ?? [];
  const scheme = Object.hasOwn(SCHEMES, driver) && SCHEMES[driver];
  if (!scheme) return undefined;
  const settings = new Map(
    Array.from(rest.matchAll(/([^?;&=]+)=([^;&]*)/g), ([, key = '', value = '']) => [key.toLowerCase(), value]),
  );
  const take = (key: string): string | undefined => {
    const value = settings.get(key);
    settings.delete(key);
    return value;
  };
  const database = path ?? take('databasename') ?? take('database') ?? '';
  const login = take('user') ?? user;
  take('password');
  const mode = scheme === 'postgres' && (take('sslmode') ?? (take('ssl') === 'true' && 'require'));
  const account = login && `${login.startsWith('{') ? login : encodeURIComponent(login)}:${password}@`;
  return {
    url: `${scheme}://${account}${host}/${database}${mode ? `?sslmode=${mode}` : ''}`,
    leftOut: [...settings.keys()],
  };
}
