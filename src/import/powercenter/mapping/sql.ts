// SQL as an export holds it.
import type { Yaml } from '../../draft.ts';
import type { Builder } from './builder.ts';
import type { Node } from './graph.ts';

/** The kinds of source and target that are neither tables nor flat files. */
export const NOT_RELATIONAL = /^PWX|XML|Web|MQ|SAP|JMS|Salesforce/i;

export const statements = (text: string): string | undefined =>
  text.replaceAll('\\;', ';').replace(/\\\$/g, '$') || undefined;

/** A step's `pre_sql` and `post_sql`. Where a session goes on after their errors, each statement is a hook of it. */
export function sqlAround(node: Node, connection: string, { session, site }: Builder): Yaml {
  const [pre = '', post = ''] = ['Pre SQL', 'Post SQL'].map((name) => site.passwords.conceal(node.setting(name)));
  if (!(pre || post) || !/continue/i.test(session.configured('On Pre-Post SQL error')))
    return { pre_sql: statements(pre), post_sql: statements(post) };
  const hooksOf = (text: string): Yaml[] =>
    (text.match(/(?:'[^']*'|\\;|[^;])+/g) ?? [])
      .flatMap((each) => statements(each.trim()) ?? [])
      .map((query) => ({ sql: { connection, query }, on_error: 'continue' }));
  session.hooks.before.push(...hooksOf(pre));
  session.hooks.success.push(...hooksOf(post));
  return {};
}
