// The kinds that test each row, and pass their ports on.
import type { Yaml } from '../../../draft.ts';
import { isYes, nameOf, tidy } from '../../repository.ts';
import type { Builder, Conversion } from '../builder.ts';
import { formulaOf } from '../formulas.ts';
import { isRead, type Node, type Port } from '../graph.ts';
import { columnOf, type Stream, Unsupported } from '../stream.ts';
import { passed, readBy } from './expression.ts';

function testing(
  settingName: string,
  body: (formula: string, node: Node, builder: Builder) => Yaml | undefined,
): Conversion {
  return {
    active(node, builder) {
      const text = node.setting(settingName);
      const stream = builder.inputs(node, [...passed(node), ...readBy(node, [text])]);
      const step = body(formulaOf(text, node, stream, builder), node, builder);
      return step ? { ...stream, from: builder.step(node, stream.from, step) } : stream;
    },
  };
}

export function router(node: Node, builder: Builder): Map<string, Stream> {
  const groups = node.definition.all('GROUP').filter((group) => group.get('TYPE') !== 'INPUT');
  const conditions = groups
    .filter((group) => group.get('TYPE') === 'OUTPUT')
    .map((group) => [nameOf(group), tidy(group.get('EXPRESSION')) || 'TRUE'] as const);
  const outputs = node.having('OUTPUT').filter(isRead);
  const inputOf = (port: Port): Port => node.port(port.element.get('REF_FIELD')) ?? port;
  const stream = builder.inputs(node, [
    ...outputs.map(inputOf),
    ...readBy(
      node,
      conditions.map(([, text]) => text),
    ),
  ]);
  for (const port of outputs) stream.columns.set(port, columnOf(stream, inputOf(port)));
  const label = (name: string): string => name.replace(/\W/g, '_').replace(/^default$/, 'default_');
  const step = builder.step(node, stream.from, {
    route: Object.fromEntries(conditions.map(([name, text]) => [label(name), formulaOf(text, node, stream, builder)])),
  });
  return new Map(
    groups.map((group) => [
      nameOf(group),
      { ...stream, from: `${step}.${group.get('TYPE') === 'OUTPUT' ? label(nameOf(group)) : 'default'}` },
    ]),
  );
}

export const filter = testing('Filter Condition', (formula) => (formula ? { filter: formula } : undefined));

export const updateStrategy = testing('Update Strategy Expression', (value, node, { session }) => {
  if (!/^(Data driven|)$/i.test(session.setting('Treat source rows as'))) return undefined;
  return {
    update_strategy: isYes(node.setting('Forward Rejected Rows')) ? value : { value, forward_rejected: false },
  };
});

export const transactionControl = testing('Transaction Control Condition', (value, node, builder) => {
  const scoped = builder.everyNode.find((each) => each.setting('Transformation Scope') === 'Transaction');
  if (scoped) throw new Unsupported(scoped, 'it works on one transaction at a time. Group by a column instead.');
  builder.remarks.notes.add(`${node.name} committed along the way. Its transactions now commit together.`);
  const dropsRest = builder.session.setting('Commit On End Of File') === 'NO';
  return value ? { transaction: dropsRest ? { value, commit_at_end: false } : value } : undefined;
});
