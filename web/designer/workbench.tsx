// The panes around a draft, and what is selected in them.
import { type ReactNode, useState } from 'react';
import { useGet } from '../api.ts';
import { Empty, Fault } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { Board } from './board.tsx';
import type { Checks } from './checks.ts';
import type { Draft } from './draft.ts';
import { type Declarations, type Design, DesignContext, type Problem } from './forms/context.ts';
import type { Graph } from './graphs/graph.ts';
import { processorGraph } from './graphs/processors.ts';
import { stepGraph } from './graphs/steps.ts';
import { taskGraph } from './graphs/tasks.ts';
import type { Kind } from './kinds.ts';
import { Preview } from './preview.tsx';
import { ProblemCount, ProblemList } from './problems.tsx';
import { Settings } from './settings.tsx';
import { type Data, type Entries, entriesOf, get, isMap, isWithin, type Path } from './yaml/data.ts';
import { memberAt, type Written } from './yaml/read.ts';
import { rewrite } from './yaml/rewrite.ts';
import { YamlPane } from './yaml-pane.tsx';

interface Props {
  draft: Draft;
  data: Entries;
  /** Undefined while the text is not YAML. */
  root: Written | undefined;
  kind: Kind | undefined;
  isSaved: boolean;
  checks: Checks;
  declarations: Declarations;
  showsYaml: boolean;
}

function graphAt(data: Data, scope: Path, kind: Kind | undefined, declarations: Declarations): Graph | undefined {
  if (kind === 'flow') return processorGraph(data, scope);
  if (kind === 'mapping') return stepGraph(data, declarations.steps);
  return kind === 'workflow' || kind === 'worklet' || scope.length > 0 ? taskGraph(data, scope) : undefined;
}

export function Workbench({ draft, data, root, kind, isSaved, checks, declarations, showsYaml }: Props): ReactNode {
  const { file, text } = draft;
  const [place, go] = useState<{ scope: Path; selected?: string }>({ scope: [] });
  const [tab, setTab] = useState('Problems');
  const [fault, setFault] = useState<Error>();

  const scope = isMap(get(data, ...place.scope)) ? place.scope : [];
  const graph = graphAt(data, scope, kind, declarations);
  const item = graph?.items.find(({ name }) => name === place.selected);
  const member = root && item && memberAt(root, item.path);

  const design: Design = {
    file,
    text,
    data,
    isSaved,
    declarations,
    problems: checks.problems,
    definitions: useGet<'listDefinitions'>('definitions').data?.definitions ?? [],
    connections: useGet<'listConnections'>('connections').data?.connections ?? [],
    open: (inner) => go({ scope: inner }),
    change(wanted) {
      const field = document.activeElement?.matches('input, textarea') ? document.activeElement : undefined;
      try {
        draft.write(rewrite(draft.textBefore(field), entriesOf(wanted)), field);
        setFault(undefined);
      } catch (error) {
        setFault(error as Error);
      }
    },
  };

  function show({ path = [] }: Problem): void {
    const at = path.findLastIndex(
      (step, index) => /^(tasks|steps|processors)$/.test(String(step)) && index < path.length - 1,
    );
    const inner = path.slice(0, Math.max(at, 0));
    const found = graphAt(data, inner, kind, declarations)?.items.find((each) => isWithin(path, each.path));
    go(found ? { scope: inner, selected: found.name } : { scope: [] });
  }
  const showsPreview = kind === 'mapping' && tab === 'Preview';
  const drawer = (
    <section className={`drawer ${showsPreview ? 'tall' : ''}`} aria-label="Checks" aria-busy={!checks.isCurrent}>
      <header className="row">
        <Tabs
          label="Checks"
          tabs={kind === 'mapping' ? ['Problems', 'Preview'] : ['Problems']}
          chosen={tab}
          onChoose={setTab}
        />
        <ProblemCount problems={checks.problems} />
      </header>
      <Fault error={fault ?? checks.error} />
      {kind === 'mapping' && <Preview graph={graph as Graph} step={item?.name} isShown={showsPreview} />}
      {!showsPreview && <ProblemList problems={checks.problems} onShow={show} />}
    </section>
  );
  const isLocked = root === undefined;
  return (
    <DesignContext value={design}>
      <div className="designer">
        {graph ? (
          <Board
            {...{ graph, scope, kind, isLocked, drawer }}
            selected={place.selected}
            select={(selected) => go({ scope, selected })}
          />
        ) : (
          <div className="middle">
            <div className="sheet" inert={isLocked}>
              {isLocked && data.size === 0 ? (
                <Empty title="This file is not valid YAML">Mend its text, and its forms appear here.</Empty>
              ) : (
                <Settings kind={kind} scope={scope} />
              )}
            </div>
            {drawer}
          </div>
        )}
        {showsYaml && (
          <YamlPane draft={draft} text={text} checks={checks} start={member?.start} end={member?.value.end} />
        )}
      </div>
    </DesignContext>
  );
}
