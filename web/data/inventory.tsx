import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { type Answer, at, useGet } from '../api.ts';
import { Page, Section } from '../ui/page.tsx';
import { FileLink } from '../ui/problems.tsx';
import { matching, Search } from '../ui/search.tsx';
import { Empty, Fault, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { Uses } from './uses.tsx';

type Definition = Answer<'listDefinitions'>['definitions'][number];

const KINDS = [
  ['task', 'Reusable tasks', 'tasks/', 'use: name'],
  ['worklet', 'Worklets', 'worklets/', 'worklet: name'],
  ['mapping', 'Mappings', 'mappings/', 'session: name'],
] as const;

function Kinds({ definitions, wanted }: { definitions: Definition[]; wanted: string }): ReactNode {
  const workflows = new Set(definitions.filter(({ kind }) => kind === 'workflow').map(({ name }) => name));
  return KINDS.map(([kind, title, folder, use]) => (
    <Section key={kind} title={title}>
      <Table
        label={title}
        rows={definitions.filter(
          (each) => each.kind === kind && matching(wanted, each.name, each.description, ...each.usedBy),
        )}
        keyOf={({ file }) => file}
        empty={
          wanted ? (
            <Empty title="None matches" />
          ) : (
            <Empty title="There are none yet">
              Put one in <code>{folder}</code>, and call it with <code>{use}</code>.
            </Empty>
          )
        }
        columns={[
          {
            title: 'Name',
            look: 'third',
            cell: ({ name, description }) => (
              <>
                {kind === 'task' ? (
                  <Link className="name" href={at`/workflows/${name}`}>
                    {name}
                  </Link>
                ) : (
                  <span className="name">{name}</span>
                )}
                <p className="hint">{description}</p>
              </>
            ),
          },
          { title: 'Used by', look: 'third', cell: ({ usedBy }) => <Uses usedBy={usedBy} workflows={workflows} /> },
          { title: 'File', cell: ({ file }) => <FileLink file={file} /> },
        ]}
      />
    </Section>
  ));
}

export function Inventory(): ReactNode {
  const [wanted, setWanted] = useState('');
  return (
    <Page
      title="Inventory"
      about="The parts that workflows share, and where each is used."
      actions={<Search label="Find a part" value={wanted} onChange={setWanted} />}
    >
      <Loaded query={useGet<'listDefinitions'>('definitions')}>
        {({ definitions, unreadable }) => (
          <>
            <Fault
              error={
                unreadable.length > 0
                  ? `These files cannot be read, so they are left out: ${unreadable.join(', ')}.`
                  : null
              }
            />
            <Kinds definitions={definitions} wanted={wanted} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
