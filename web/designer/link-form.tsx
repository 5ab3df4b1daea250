// The form of a link: a task's condition, or a processor's queue.
import { ArrowRight, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Field } from '../ui/field.tsx';
import { PlaceForm } from './forms/components.tsx';
import { useDesign } from './forms/context.ts';
import { IconButton, ProblemsAt } from './forms/parts.tsx';
import type { Graph, Link } from './graphs/graph.ts';
import type { FlowGraph } from './graphs/processors.ts';
import { START } from './graphs/tasks.ts';
import { entriesOf } from './yaml/data.ts';

interface Props {
  graph: Graph;
  link: Link;
}

const CUSTOM = 'custom';

/** The usual conditions, each with its words. */
function presetsFor({ graph, link: { from } }: Props): [condition: string, words: string][] {
  if (from === START) return [['', 'The run starts']];
  const decides = graph.items.find(({ name }) => name === from)?.entries.has('decision');
  const outcomes: [string, string][] = [
    [`$${from}.Condition`, `${from} is true`],
    [`NOT $${from}.Condition`, `${from} is false`],
  ];
  return [
    ['', `${from} has succeeded`],
    ...(decides ? outcomes : []),
    [`$${from}.Status = FAILED`, `${from} has failed`],
    ['always', `${from} has ended, however it went`],
  ];
}

function Condition({ graph, link }: Props): ReactNode {
  const { change } = useDesign();
  const { from, to, label = '' } = link;
  const presets = presetsFor({ graph, link });
  const [isTyping, setTyping] = useState(false);
  const isCustom = isTyping || !presets.some(([condition]) => condition === label);
  const set = (condition: string): void => change(graph.link({ ...link, label: condition }));
  function choose(chosen: string): void {
    setTyping(chosen === CUSTOM);
    if (chosen !== CUSTOM) set(chosen);
  }
  const example = from === START ? "$$region = 'eu'" : `$${from}.TgtSuccessRows > 0`;
  return (
    <>
      <Field label={`Run ${to} when`}>
        <select value={isCustom ? CUSTOM : label} onChange={({ target }) => choose(target.value)}>
          {[...presets, [CUSTOM, 'A condition holds…']].map(([condition, words]) => (
            <option key={condition} value={condition}>
              {words}
            </option>
          ))}
        </select>
      </Field>
      {isCustom && (
        <Field
          label="Condition"
          hint="$task.Status, $task.TgtSuccessRows and a task's outputs can be read, and $$name is a variable."
        >
          <textarea
            className="code"
            value={label}
            placeholder={example}
            spellCheck={false}
            onChange={({ target }) => {
              setTyping(true);
              set(target.value);
            }}
          />
        </Field>
      )}
      <ProblemsAt path={[...graph.section, to, 'after', from]} />
    </>
  );
}

export function LinkForm({ graph, link }: Props): ReactNode {
  const { change } = useDesign();
  const { from, to, output = '', isImplied } = link;
  const flow = graph.noun === 'processor' && !isImplied ? (graph as FlowGraph) : undefined;
  return (
    <div className="form">
      <header>
        <h2>
          {from} <ArrowRight aria-label="to" /> {to}
        </h2>
        {!isImplied && <IconButton label="Delete the link" icon={Trash2} onClick={() => change(graph.unlink(link))} />}
      </header>
      {graph.noun === 'task' && <Condition graph={graph} link={link} />}
      {graph.noun === 'step' && (
        <p className="hint">
          "{to}" takes {output ? `the rows of the group "${output}"` : 'all the rows'} of "{from}". To choose among
          rows, put a filter or a route between them.
        </p>
      )}
      {graph.noun === 'processor' && (
        <p className="hint">{flow ? `The queue of the relationship "${output}".` : 'This is a port of the group.'}</p>
      )}
      {flow && (
        <PlaceForm
          place="route"
          shown={['back_pressure', 'prioritize', 'expire']}
          path={[...(graph.items.find(({ name }) => name === from)?.path ?? []), 'routes', output]}
          value={flow.queueOf(link)}
          onChange={(queue) => change(flow.withQueue(link, entriesOf(queue)))}
        />
      )}
    </div>
  );
}
