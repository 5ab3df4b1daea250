// Passwords in commands, SQL and variables, which become references to secrets.
import { type Draft, freshName } from '../draft.ts';

const VALUE = `(?<password>"[^"$]+"|'[^'$]+'|[^\\s"'$;&|@{][^\\s"';&|@]*)`;
const ON_LINE = '\\b[^\\n;&|]*?\\s';

/** Each ends with the password. `owner` names its secret. */
const PLACES = [
  `(?:\\b(?:sqlplus|sqlldr|expdp|impdp|exp|imp|rman|connect)(?:\\.exe)?\\s+(?:-\\w+\\s+)*|userid=)["']?(?<owner>\\w+)/`,
  `\\b(?<owner>pmcmd|sshpass)(?:${ON_LINE})-(?:p|password)\\s+`,
  `\\b(?<owner>pmrep|infacmd)${ON_LINE}-(?:x|pd|password)\\s+`,
  `\\b(?<owner>sqlcmd|osql|isql|bcp)${ON_LINE}-P\\s*`,
  `\\b(?<owner>mysql|mysqldump|mariadb)${ON_LINE}-p`,
  `\\bcurl${ON_LINE}(?:-u|--user)\\s+["']?(?<owner>[\\w.@-]+):`,
  `\\w://(?<owner>[\\w.-]+):(?=[^\\s/@]+@)`,
  `\\.logon\\s+[\\w./-]*?(?<owner>\\w+),\\s*`,
  `(?<owner>\\w+)\\s+IDENTIFIED BY\\s+`,
  `(?<![\\w$])(?<owner>\\w*?)_?(?:password|passwd|pwd)=`,
].map((start) => new RegExp(`(?<start>${start})${VALUE}`, start.includes('-P') ? 'g' : 'gi'));

export class Passwords {
  private readonly references = new Map<string, string>();
  private readonly names = new Set<string>();

  constructor(private readonly draft: Draft) {}

  /** Two passwords never share a secret. */
  reference(name: string, password: string): string {
    const key = `${name} ${password}`;
    const reference = this.references.get(key) ?? this.draft.secret(freshName(name, this.names));
    this.references.set(key, reference);
    return reference;
  }

  conceal(text: string): string {
    const replace = (...found: unknown[]): string => {
      const { start, owner, password = '' } = found.at(-1) as Record<string, string>;
      const quote = /^["']/.exec(password)?.[0] ?? '';
      return start + quote + this.reference(owner ? `${owner}_password` : 'password', password) + quote;
    };
    return text && PLACES.reduce((sofar, place) => sofar.replace(place, replace), text);
  }
}
