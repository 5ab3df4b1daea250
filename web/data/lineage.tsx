// Where a table's rows come from, and where they go.
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { type Answer, at, useGet, withQuery } from '../api.ts';
import { Canvas, type CanvasLink } from '../canvas/canvas.tsx';
import { useChoices } from '../location.ts';
import { drawnAs } from '../runs/paths.ts';
import { Page } from '../ui/page.tsx';
import { matching, Search } from '../ui/search.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table, useFirst } from '../ui/table.tsx';

type Known = Answer<'getLineage'>['tables'][number];
type Task = Known['readBy'][number];

const whereOf = ({ connection, within }: Known): string =>
  `${connection ?? 'file'}${within ? `, as set in ${within}` : ''}`;
const linkTo = ({ connection, name, within }: Known): string =>
  withQuery('/lineage', { connection: connection ?? undefined, table: name, within: within ?? undefined });

function TaskLink({ workflow, task }: Task): ReactNode {
  return (
    <Link href={at`/workflows/${workflow}?task=${drawnAs(task)}`}>
      {workflow} › {task}
    </Link>
  );
}

/** The links on every path that leads to the table, or away from it. */
function linksAround(tables: Known[], chosen: Known): CanvasLink[] {
  const links = tables.flatMap(({ id, writtenBy }) =>
    writtenBy.flatMap(({ workflow, task, from }) =>
      from.map((source) => ({
        id: `${source} ${id} ${workflow} ${task}`,
        from: String(source),
        to: String(id),
        label: task || workflow,
      })),
    ),
  );
  const walk = (near: 'from' | 'to', far: 'from' | 'to'): CanvasLink[] => {
    const next = new Map(tables.map(({ id }): [string, CanvasLink[]] => [String(id), []]));
    for (const link of links) next.get(link[near])?.push(link);
    const reached = new Set([String(chosen.id)]);
    for (const id of reached) for (const link of next.get(id) ?? []) reached.add(link[far]);
    return links.filter((link) => reached.has(link[near]));
  };
  return [...new Set([...walk('to', 'from'), ...walk('from', 'to')])];
}

function Around({ tables, chosen }: { tables: Known[]; chosen: Known }): ReactNode {
  const [, navigate] = useLocation();
  const links = linksAround(tables, chosen);
  const ids = new Set([String(chosen.id), ...links.flatMap(({ from, to }) => [from, to])]);
  const nodes = tables
    .filter(({ id }) => ids.has(String(id)))
    .map((table) => ({
      id: String(table.id),
      title: table.name,
      kind: table.connection ? 'table' : 'text',
      caption: whereOf(table),
    }));
  const uses = [
    ...chosen.writtenBy.map((task) => ({ ...task, does: 'Writes it' })),
    ...chosen.readBy.map((task) => ({ ...task, does: 'Reads it' })),
  ];
  function select(id: string | undefined): void {
    const table = tables[Number(id)];
    if (table) navigate(linkTo(table));
  }
  return (
    <>
      <div className="card diagram">
        <Canvas
          label="Lineage"
          nodes={nodes}
          links={links}
          selected={String(chosen.id)}
          onSelect={select}
          staysLegible
        />
      </div>
      <Table
        label={`Tasks that use ${chosen.name}`}
        rows={uses}
        columns={[
          { title: chosen.name, look: 'tight', cell: ({ does }) => does },
          { title: 'Task', cell: (task) => <TaskLink {...task} /> },
          { title: 'Kind', look: 'tight', cell: ({ kind }) => kind },
        ]}
      />
    </>
  );
}

function Browser({ tables }: { tables: Known[] }): ReactNode {
  const [{ connection = null, table, within = null }] = useChoices();
  const [wanted, setWanted] = useState('');
  const sorted = tables.toSorted((a, b) => whereOf(a).localeCompare(whereOf(b)) || a.name.localeCompare(b.name));
  const [shown, more] = useFirst(sorted.filter((each) => matching(wanted, each.name, whereOf(each))));
  const named = tables.filter(
    (each) =>
      each.connection === connection && each.within === within && each.name.toLowerCase() === table?.toLowerCase(),
  );
  const chosen = table === undefined ? sorted[0] : (named.find(({ name }) => name === table) ?? named[0]);
  return (
    <div className="browser">
      <nav className="card choices" aria-label="Tables">
        <Search label="Find a table" value={wanted} onChange={setWanted} />
        {shown.map((each) => (
          <Link key={each.id} href={linkTo(each)} aria-current={each === chosen}>
            {each.name} <small>{whereOf(each)}</small>
          </Link>
        ))}
        {more}
      </nav>
      <div className="part">
        {chosen ? (
          <Around tables={tables} chosen={chosen} />
        ) : (
          <Empty title={`No task names ${table}`}>A pattern, a command or a flow may still use it.</Empty>
        )}
      </div>
    </div>
  );
}

export default function Lineage(): ReactNode {
  return (
    <Page fills title="Lineage" about="Which tasks write and read each table, as their definitions say.">
      <Loaded query={useGet<'getLineage'>('lineage')}>
        {({ tables, unknown }) => (
          <>
            {unknown.length > 0 && (
              <details>
                <summary>Tasks whose tables could not be told: {unknown.length}</summary>
                {unknown.map((task) => (
                  <p key={`${task.workflow} ${task.task}`}>
                    <TaskLink {...task} /> {task.reason}
                  </p>
                ))}
              </details>
            )}
            {tables.length > 0 ? (
              <Browser tables={tables} />
            ) : (
              <Empty title="No workflow names a table yet">
                Those of <code>replicate</code>, <code>sql</code> and <code>session</code> tasks show here.
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
