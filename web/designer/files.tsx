// The project's files, and the way to a new one.
import './designer.css';
import { Settings } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { type Answer, at, call, useGet } from '../api.ts';
import { iconOf } from '../canvas/icons.ts';
import { Ask, type Fields } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import { Page, Section } from '../ui/page.tsx';
import { designerOf } from '../ui/problems.tsx';
import { matching, Search } from '../ui/search.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { ITEM_NAME, KINDS, type Kind, PROJECT_FILE } from './kinds.ts';
import { ProblemCount } from './problems.tsx';

type Listed = Answer<'listDefinitions'>;

function New({ kind, listed }: { kind: Kind; listed: Listed }): ReactNode {
  const [, navigate] = useLocation();
  const { title, about } = KINDS[kind];
  const Icon = iconOf(kind);
  async function start({ name = '' }: Fields): Promise<void> {
    const file = `${kind}s/${name}.yaml`;
    if (!ITEM_NAME.test(name)) throw new Error('Use letters, digits, "_" and "-".');
    const { version } = await call<'readFile'>('GET', at`file?path=${file}`);
    const other = listed.definitions.find((each) => each.kind === kind && each.name === name)?.file;
    if (other ?? version) throw new Error(`${other ?? file} has that name already.`);
    navigate(designerOf(file));
  }
  const button = (
    <>
      <Icon /> <strong>New {title.toLowerCase()}</strong> <small>{about}</small>
    </>
  );
  return (
    <Ask button={button} look="new-file" title={`New ${title.toLowerCase()}`} verb="Create" act={start}>
      <Field label="Name" hint={`Letters, digits, "_" and "-". It will be saved in ${kind}s/.`}>
        <input name="name" required autoComplete="off" />
      </Field>
    </Ask>
  );
}

function Files({ definitions, unreadable, problems }: Listed): ReactNode {
  const [search, setSearch] = useState('');
  const all = [...definitions, ...unreadable.map((file) => ({ file, name: file, kind: '', description: null }))];
  const rows = all.filter(({ file, name, description }) => matching(search, file, name, description));
  return (
    <Section title="Files" aside={all.length > 0 && <Search label="Search" value={search} onChange={setSearch} />}>
      <Table
        label="Files"
        rows={rows}
        columns={[
          {
            title: 'Name',
            cell: ({ file, name }) => (
              <Link className="name" href={designerOf(file)}>
                {name}
              </Link>
            ),
          },
          { title: 'Kind', cell: ({ kind }) => KINDS[kind as Kind]?.title ?? 'Unreadable', look: 'tight' },
          { title: 'Description', cell: ({ description }) => description },
          { title: 'File', cell: ({ file }) => <code>{file}</code> },
          {
            title: 'Checks',
            cell: ({ file }) => <ProblemCount problems={problems.filter(({ at }) => at.file === file)} />,
            look: 'tight',
          },
        ]}
        empty={
          all.length > 0 ? (
            <Empty title="Nothing matches">Search for a name, a file or a word of a description.</Empty>
          ) : (
            <Empty title="This project has nothing yet">
              Add your databases and folders as <Link href={designerOf(PROJECT_FILE)}>connections</Link>, then draw a
              workflow that moves data between them.
            </Empty>
          )
        }
      />
    </Section>
  );
}

export default function Designer(): ReactNode {
  const settings = (
    <Link className="button" href={designerOf(PROJECT_FILE)}>
      <Settings /> Connections and settings
    </Link>
  );
  return (
    <Page title="Designer" about="Draw pipelines. Each is saved as a YAML file of the project." actions={settings}>
      <Loaded query={useGet<'listDefinitions'>('definitions')}>
        {(listed) => (
          <>
            <div className="new-files">
              {(Object.keys(KINDS) as Kind[]).map((kind) => (
                <New key={kind} kind={kind} listed={listed} />
              ))}
            </div>
            <Files {...listed} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
