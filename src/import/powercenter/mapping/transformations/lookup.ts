import type { Yaml } from '../../../draft.ts';
import { isYes, nameOf, tidy } from '../../repository.ts';
import type { Builder } from '../builder.ts';
import { sourceFile } from '../file-places.ts';
import { formatOf, layoutOf, readColumn } from '../flat-files.ts';
import { is, isRead, type Node, type Port } from '../graph.ts';
import { statements } from '../sql.ts';
import { addColumn, columnOf, emptyStream, renaming, type Stream, Unsupported } from '../stream.ts';
import { typeText } from '../types.ts';

const POLICIES: [RegExp, string | undefined][] = [
  [/first/i, 'first'],
  [/last/i, 'last'],
  [/all/i, 'all'],
  [/error/i, undefined],
  [/./, 'any'],
];

interface Term {
  own: Port;
  operator: string;
  given: Port;
}

function termsOf(node: Node): Term[] {
  return node
    .setting('Lookup condition')
    .split(/\s+AND\s+/i)
    .map((term) => {
      const [left = '', operator = '', right = ''] = term.split(/(<=|>=|<>|!=|=|<|>)/).map((part) => part.trim());
      const [own, given] = [node.port(left), node.port(right)];
      if (!own || !given) throw new Unsupported(node, `its condition "${term}" does not compare two of its ports.`);
      return { own, operator, given };
    });
}

/** Where its rows are, and those columns of them that are used. A query that has no aliases gives them in this order. */
function rowsOf(node: Node, used: Port[], builder: Builder): Yaml {
  const layout = /file/i.test(node.setting('Source Type')) ? layoutOf(node) : undefined;
  if (layout) {
    const columns = Object.fromEntries(node.having('LOOKUP').map((port) => [port.name, readColumn(port, layout)]));
    return { ...sourceFile(node, builder, 'Lookup source'), ...formatOf(node, layout, true), columns };
  }
  if (!/^(Database|)$/.test(node.setting('Source Type')))
    throw new Unsupported(node, `it looks in a ${node.setting('Source Type')}.`);
  const table = node.setting('Lookup table name');
  const isWritten = builder.everyNode.some((each) => each.type === 'Target' && nameOf(each.definition) === table);
  if (isWritten && node.setting('Lookup caching enabled') === 'NO') {
    throw new Unsupported(node, 'it is not cached, so it sees rows that this session writes. Make it dynamic.');
  }
  const query = statements(
    node
      .setting('Lookup Sql Override')
      .replace(/--\s*$/, '')
      .trim(),
  );
  return {
    connection: builder.session.connection(
      node.overrides,
      node.setting('Connection Information') || '$Target',
      builder.databaseType,
    ),
    ...(query ? { query } : { table, where: node.setting('Lookup Source Filter') || undefined }),
    columns: Object.fromEntries(used.map((port) => [port.name, typeText(port.type)])),
  };
}

function optionsOf(node: Node, returned: Port[], stream: Stream, builder: Builder): Yaml {
  const terms = termsOf(node);
  const foldsCase =
    terms.some(({ own }) => own.type.kind === 'string') &&
    /file/i.test(node.setting('Source Type')) &&
    !isYes(node.setting('Case Sensitive String Comparison'));
  if (isYes(node.setting('Lookup cache persistent')))
    builder.remarks.notes.add(`${node.name} kept its cache from run to run. It now reads its rows afresh.`);
  const policy = node.setting('Lookup policy on multiple match') || 'first';
  const defaults = returned
    .map((port) => [columnOf(stream, port), tidy(port.element.get('DEFAULTVALUE'))])
    .filter(([, value]) => !/^(NULL|ERROR\(.*|)$/is.test(value ?? ''));
  return {
    ...rowsOf(node, [...new Set([...returned, ...terms.map(({ own }) => own)])], builder),
    on: terms.map(({ own, operator, given }) =>
      operator === '=' && own.name === columnOf(stream, given)
        ? own.name
        : `${own.name} ${operator} ${columnOf(stream, given)}`,
    ),
    case_sensitive: foldsCase ? false : undefined,
    returns: returned.map((port) => renaming(columnOf(stream, port), port.name)),
    multiple: POLICIES.find(([words]) => words.test(policy))?.[1],
    defaults: Object.fromEntries(defaults),
  };
}

function dynamicOf(node: Node, stream: Stream, flag: string): Yaml {
  if (!/^(TRUE|1|)$/i.test(node.setting('Update Dynamic Cache Condition')))
    throw new Unsupported(node, 'it updates its cache only on a condition.');
  if (isYes(node.setting('Synchronize Dynamic Cache')))
    throw new Unsupported(node, 'it inserts new rows into its table by itself.');
  const own = node.having('LOOKUP');
  const associated = (port: Port): string => port.element.get('REF_FIELD');
  const marked = (attribute: string): string[] =>
    own.filter(({ element }) => isYes(element.get(attribute))).map(({ name }) => name);
  const values = own.flatMap((port) => {
    const given = node.port(associated(port));
    return given ? [[port.name, columnOf(stream, given)]] : [];
  });
  return {
    values: Object.fromEntries(values),
    generate: own.find((port) => /^Sequence-ID$/i.test(associated(port)))?.name,
    insert_else_update: isYes(node.setting('Insert Else Update')) || undefined,
    update_else_insert: isYes(node.setting('Update Else Insert')) || undefined,
    old_values: isYes(node.setting('Output Old Value On Update')) || undefined,
    ignore_null: marked('IGNORE_NULL_INPUTS'),
    ignore_in_comparison: marked('IGNORE_IN_COMPARISON'),
    flag,
  };
}

export function connectedLookup(node: Node, upstream: Stream, builder: Builder): Stream {
  const isDynamic = isYes(node.setting('Dynamic Lookup Cache'));
  const compared = termsOf(node).map(({ given }) => given);
  const stream = builder.arrive(
    node,
    node.having('INPUT').filter((port) => isDynamic || isRead(port) || compared.includes(port)),
    upstream,
  );
  const returned = node
    .having('LOOKUP')
    .filter((port) => (isDynamic ? is(port, 'OUTPUT') : isRead(port)) && port.name !== 'NewLookupRow');
  const flagPort = isDynamic ? node.port('NewLookupRow') : undefined;
  if (returned.length === 0 && !isDynamic && !/all|error/i.test(node.setting('Lookup policy on multiple match')))
    return stream;
  for (const port of returned) addColumn(stream, port);
  const dynamic = isDynamic
    ? dynamicOf(node, stream, flagPort ? addColumn(stream, flagPort) : 'NewLookupRow')
    : undefined;
  return {
    ...stream,
    from: builder.step(node, stream.from, { lookup: { ...optionsOf(node, returned, stream, builder), dynamic } }),
  };
}

export function unconnectedLookup(node: Node, args: string[], builder: Builder): string {
  const stream = emptyStream('');
  const returned = node.having('RETURN');
  for (const port of returned) addColumn(stream, port);
  const names = node.having('INPUT').map((port) => addColumn(stream, port));
  const step = builder.routine(node, { lookup: { arguments: names, ...optionsOf(node, returned, stream, builder) } });
  return `:LKP.${step}(${args.join(', ')})`;
}
