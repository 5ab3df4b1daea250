// The page of one file: its draft, and saving it.
import './designer.css';
import './forms/forms.css';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Braces, Play, Redo2, Save, Trash2, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState, useSyncExternalStore } from 'react';
import { Link, useLocation, useParams } from 'wouter';
import { ApiError, at, call, queries } from '../api.ts';
import { Ask } from '../ui/action.tsx';
import { Page } from '../ui/page.tsx';
import { Fault, Loaded } from '../ui/states.tsx';
import { useChecks } from './checks.ts';
import { Draft, drafts, type Stored } from './draft.ts';
import type { Declarations } from './forms/context.ts';
import { IconButton } from './forms/parts.tsx';
import { Guard, Outdated } from './guard.tsx';
import { KINDS, kindOf, PROJECT_FILE, starterFor } from './kinds.ts';
import { toneOf } from './problems.tsx';
import { useShortcuts } from './shortcuts.ts';
import { Workbench } from './workbench.tsx';
import { entriesOf, textOf } from './yaml/data.ts';
import { read } from './yaml/read.ts';
import { rewrite } from './yaml/rewrite.ts';

const WIDE_WINDOW = 1400;
const RUN_PAGES: Record<string, string> = { workflow: 'workflows', task: 'workflows', flow: 'flows' };

function Opened({
  file,
  onDisk,
  declarations,
}: {
  file: string;
  onDisk: Stored;
  declarations: Declarations;
}): ReactNode {
  const [, navigate] = useLocation();
  const [draft] = useState(() => {
    const kept = drafts.get(file);
    return kept?.isChanged ? kept : new Draft(file, onDisk, rewrite('', starterFor(file)));
  });
  drafts.set(file, draft);
  useSyncExternalStore(draft.subscribe, draft.snapshot);
  const { text, stored, isChanged } = draft;
  const [showsYaml, showYaml] = useState(localStorage.yaml ? localStorage.yaml === 'true' : innerWidth >= WIDE_WINDOW);

  // While the text is not YAML, the forms keep showing what it last said.
  const reading = useMemo(() => read(text), [text]);
  const root = reading?.hasLooseAlias ? undefined : reading?.root;
  const lastRead = useRef(root);
  lastRead.current = root ?? lastRead.current;
  const data = entriesOf(lastRead.current?.data);
  const kind = file === PROJECT_FILE ? undefined : kindOf(data);
  const name = kind ? textOf(data.get(kind)) : file === PROJECT_FILE ? 'Connections and settings' : file;

  const saving = useMutation({
    async mutationFn() {
      await draft.save();
      await queries.cancelQueries({ queryKey: fileKey(file) });
      queries.setQueryData(fileKey(file), draft.stored);
    },
    onSettled: () => void queries.invalidateQueries(),
  });
  const isSaved = !isChanged && stored.version !== null;
  const isOutdated = !saving.isPending && onDisk.version !== stored.version;
  useEffect(() => {
    if (isOutdated && !isChanged) draft.load(onDisk);
  }, [draft, onDisk, isOutdated, isChanged]);
  useShortcuts(draft, () => !saving.isPending && saving.mutate());

  async function remove(): Promise<void> {
    await call('DELETE', at`file?path=${file}&version=${stored.version ?? ''}`);
    draft.load({ text: '', version: null });
    navigate('/design');
  }
  const toggleYaml = (): void => {
    localStorage.yaml = !showsYaml;
    showYaml(!showsYaml);
  };
  const checks = useChecks(file, text);
  const canRun = toneOf(checks.problems) !== 'bad' && (isChanged || isSaved);
  const runPage = kind && RUN_PAGES[kind];
  const about = (
    <>
      <Link href="/design">Designer</Link> / {kind && `${KINDS[kind].title} `}
      <code>{file}</code>{' '}
      <span role="status" className={`badge ${isSaved ? 'plain' : 'warn'}`}>
        {isSaved ? 'Saved' : 'Not saved'}
      </span>
    </>
  );
  const actions = (
    <>
      <IconButton label="Undo" icon={Undo2} disabled={!draft.canUndo} onClick={() => draft.undo()} />
      <IconButton label="Redo" icon={Redo2} disabled={!draft.canRedo} onClick={() => draft.redo()} />
      {file !== PROJECT_FILE && stored.version && (
        <Ask
          button={<Trash2 aria-label="Delete the file" />}
          look="quiet"
          title={`Delete ${name}?`}
          verb="Delete"
          act={remove}
        >
          <p>
            <code>{file}</code> is deleted from the project. Whatever uses it stops working.
          </p>
        </Ask>
      )}
      <button type="button" aria-pressed={showsYaml} onClick={toggleYaml}>
        <Braces /> YAML
      </button>
      {runPage && !canRun && (
        <button type="button" disabled title="Mend its errors first">
          <Play /> Run…
        </button>
      )}
      {runPage && canRun && (
        <Link className="button" href={at`/${runPage}/${name}`}>
          <Play /> Run…
        </Link>
      )}
      <button type="button" className="primary" disabled={isSaved || saving.isPending} onClick={() => saving.mutate()}>
        <Save /> Save
      </button>
    </>
  );
  return (
    <Page title={name} about={about} actions={actions} fills>
      {isOutdated && isChanged && <Outdated draft={draft} onDisk={onDisk} />}
      {!(saving.error instanceof ApiError && saving.error.status === 409) && <Fault error={saving.error} />}
      <Workbench {...{ draft, data, root, kind, isSaved, checks, declarations }} showsYaml={showsYaml || !root} />
      <Guard draft={draft} save={saving.mutateAsync} />
    </Page>
  );
}

/** Under "definitions", it is read again whenever a file changes. */
const fileKey = (file: string): string[] => ['definitions', 'file', file];

export default function Editor(): ReactNode {
  const file = useParams()['*'] ?? '';
  const declarations = useQuery({
    queryKey: ['components'],
    queryFn: () => call<'listComponents'>('GET', 'components'),
    staleTime: 'static',
  });
  const stored = useQuery({
    queryKey: fileKey(file),
    queryFn: () => call<'readFile'>('GET', at`file?path=${file}`),
    gcTime: 0,
  });
  return (
    <Loaded query={declarations}>
      {(declared) => (
        <Loaded query={stored}>
          {(onDisk) => <Opened key={file} file={file} onDisk={onDisk} declarations={declared} />}
        </Loaded>
      )}
    </Loaded>
  );
}
