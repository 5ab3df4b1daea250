// Making a link, by dragging or from a list. Where its start has several outputs, it asks which.
import { type ReactNode, useEffect, useState } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { Fault } from '../ui/states.tsx';
import { type Outputs, useOutputs } from './checks.ts';
import { type Design, declaredAs, useDesign } from './forms/context.ts';
import { type Graph, kindsOf, type Link, linkId, reachedFrom } from './graphs/graph.ts';
import { isRoutedHere } from './graphs/processors.ts';
import { kindOfItem } from './picture.tsx';

/** Why nothing can lead from one to the other. */
export function linkFault(graph: Graph, design: Design, from: string, to: string): string | undefined {
  const [source, target] = [from, to].map((name) => graph.items.find((item) => item.name === name));
  if (!target) return 'Nothing comes before the start.';
  const kind = kindOfItem(target, graph, design);
  if (declaredAs(kindsOf(graph, design.declarations), kind)?.mostInputs === 0)
    return `"${to}" is a ${kind}, which takes no input.`;
  if (graph.noun !== 'processor')
    return reachedFrom(graph, to).has(from) ? `That would make a cycle: "${from}" comes after "${to}".` : undefined;
  if (kind === 'group') return 'Link to an input port of the group.';
  if (target.isPort && kind !== 'input_port') return `"${to}" gets its items from inside its group.`;
  return source && !isRoutedHere(source)
    ? `The routes of "${from}" are drawn on the other side of its group's border.`
    : undefined;
}

export interface Linking {
  /** Those of the item with this name. */
  outputsOf(name: string): Outputs;
  outputs: Outputs;
  link(link: Link): void;
  fault: string | undefined;
  question: ReactNode;
}

export function useLinking(graph: Graph): Linking {
  const design = useDesign();
  const { outputs, isCurrent, error } = useOutputs(design.file, design.text, graph.noun !== 'task');
  // They wait for the server to say which outputs their starts have.
  const [[pending, ...later], setWaiting] = useState<Link[]>([]);
  const next = (): void => setWaiting(later);
  const [refusal, refuse] = useState<{ text: string; fault: string }>();
  const groups = graph.section.filter((_, index) => index % 2 === 1);
  const outputsOf = (name: string): Outputs => outputs.filter(({ of }) => of === [...groups, name].join('.'));
  function make(link: Link): void {
    if (!graph.links.some((each) => !each.isImplied && linkId(each) === linkId(link))) design.change(graph.link(link));
  }

  function answer(output: string | undefined): void {
    next();
    if (pending) make({ ...pending, output });
  }

  const choices = pending && isCurrent ? outputsOf(pending.from) : undefined;
  const isPlain = choices && (choices.length === 1 || (choices.length === 0 && graph.noun === 'step'));
  useEffect(() => {
    if (isPlain) answer(choices[0]?.output);
  });
  const question = pending && choices && !isPlain && (
    <Dialog title={`What goes from ${pending.from} to ${pending.to}?`} onClose={next} key={linkId(pending)}>
      <div className="stack">
        {choices.map(({ output }) => (
          <button key={output} type="button" onClick={() => answer(output)}>
            {output}
          </button>
        ))}
        {choices.length === 0 && (
          <Fault error={`Fill in the options of "${pending.from}" first: its relationships depend on them.`} />
        )}
      </div>
    </Dialog>
  );
  return {
    outputs,
    outputsOf,
    question,
    fault: refusal?.text === design.text ? refusal.fault : pending && error?.message,
    link(link) {
      if (link.from === link.to && graph.noun !== 'processor') return;
      const fault =
        link.to === graph.reserved && graph.noun === 'processor'
          ? undefined
          : linkFault(graph, design, link.from, link.to);
      refuse(fault === undefined ? undefined : { text: design.text, fault });
      if (fault) return;
      const source = graph.items.find(({ name }) => name === link.from);
      const declared = source && declaredAs(kindsOf(graph, design.declarations), kindOfItem(source, graph, design));
      if (link.output === undefined && (graph.noun === 'processor' || declared?.hasGroups))
        setWaiting((all) => [...all, link]);
      else make(link);
    },
  };
}
