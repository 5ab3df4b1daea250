// The first rows of the selected step, from the draft as it stands.
import { useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { at, call } from '../api.ts';
import { type Fields, fieldsOf } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table, Value } from '../ui/table.tsx';
import { useOutputs } from './checks.ts';
import { useDesign } from './forms/context.ts';
import type { Graph } from './graphs/graph.ts';
import { type Entries, entriesOf, get, put, textOf } from './yaml/data.ts';
import { bracketed } from './yaml/print.ts';
import { rewrite } from './yaml/rewrite.ts';

const SESSION_PARAMETER = /(?<!\$)\$(?:DBConnection|InputFile|LookupFile|Param)\w*/gi;
const [FILE, GROUP] = [' file', ' group'];

/** The mapping with only the steps that this one needs, so that unfinished ones do not stand in its way. */
function upTo(data: Entries, { items, links }: Graph, step: string): Entries {
  const needed = new Set([step]);
  for (const name of needed) {
    for (const { from, to } of links) if (to === name) needed.add(from);
    // An expression may call a lookup, and a mapplet may name its inputs.
    const words = new Set(
      bracketed(get(data, 'steps', name) ?? null)
        .toLowerCase()
        .match(/[\p{L}\p{N}_-]+/gu),
    );
    const namesSteps = get(data, 'steps', name, 'mapplet') !== undefined;
    for (const item of items) {
      if (words.has(item.name.toLowerCase()) && (namesSteps || item.entries.has('lookup'))) needed.add(item.name);
    }
  }
  return entriesOf(
    put(data, ['steps'], new Map([...entriesOf(data.get('steps'))].filter(([name]) => needed.has(name)))),
  );
}

/** Its lines are those of the shortened mapping, which nobody sees. */
function withoutPlaces(error: Error): never {
  throw new Error(error.message.replace(/^.*:\d+:\d+: (warning: .*\n.*\n?)?/gm, ''));
}

function Rows({ rows }: { rows: Record<string, unknown>[] }): ReactNode {
  const columns = Object.keys(rows[0] ?? {}).map((name) => ({
    title: name,
    cell: (row: Record<string, unknown>) => <Value of={row[name] === null ? null : String(row[name])} />,
  }));
  return <Table label="Preview" rows={rows} columns={columns} empty={<Empty title="No rows reach this step" />} />;
}

/** It stays mounted while it is hidden, to keep the parameters that were typed. */
export function Preview({
  graph,
  step,
  isShown,
}: {
  graph: Graph;
  step: string | undefined;
  isShown: boolean;
}): ReactNode {
  const { file, text, data } = useDesign();
  const [asked, ask] = useState<{ fields: Fields; times: number }>({ fields: {}, times: 0 });
  const groups = useOutputs(file, text, isShown).outputs.flatMap(({ of, output }) => (of === step ? output : []));
  const { [FILE]: paramFile, [GROUP]: chosen = '', ...given } = asked.fields;
  const group = groups.includes(chosen) ? chosen : groups[0];
  const declared = [...entriesOf(data.get('parameters'))];
  const parameters = [...[...new Set(text.match(SESSION_PARAMETER))].map((name) => [name, null] as const), ...declared];
  // The text is no part of the key: a keystroke must not query the user's databases.
  const rows = useQuery({
    queryKey: ['preview', file, step, group, asked],
    queryFn({ signal }) {
      const params = Object.fromEntries(
        Object.entries(given).filter(([name, value]) => value && parameters.some(([each]) => each === name)),
      );
      const body = {
        text: rewrite('', upTo(data, graph, step ?? '')),
        step: group ? `${step}.${group}` : step,
        params,
        paramFile,
      };
      return call<'previewStep'>('POST', at`preview?path=${file}`, body, signal).catch(withoutPlaces);
    },
    enabled: isShown && step !== undefined,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  return (
    <div className="preview" hidden={!isShown}>
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          ask({ fields: fieldsOf(event.currentTarget), times: asked.times + 1 });
        }}
      >
        {groups.length > 1 && (
          <Field label="Group">
            <select name={GROUP} onChange={({ target }) => target.form?.requestSubmit()}>
              {groups.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </Field>
        )}
        {parameters.map(([name, value]) => (
          <Field key={name} label={name}>
            <input name={name} placeholder={textOf(get(value, 'default') ?? value)} />
          </Field>
        ))}
        {parameters.length > 0 && (
          <Field label="Parameter file">
            <input name={FILE} />
          </Field>
        )}
        <button type="submit" disabled={step === undefined}>
          <RefreshCw /> Refresh
        </button>
      </form>
      {step === undefined ? (
        <Empty title="Select a step to see its first rows">A preview writes nothing.</Empty>
      ) : (
        <Loaded query={rows}>{(answer) => <Rows rows={answer.rows} />}</Loaded>
      )}
    </div>
  );
}
