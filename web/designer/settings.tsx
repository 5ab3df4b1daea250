// The keys of the file itself, or of the group that is open.
import type { ReactNode } from 'react';
import { Empty } from '../ui/states.tsx';
import { PlaceForm, TaskBody } from './forms/components.tsx';
import { useDesign } from './forms/context.ts';
import { Fold, NameInput } from './forms/parts.tsx';
import { KINDS, type Kind, PROJECT_FILE } from './kinds.ts';
import { type Data, entriesOf, get, type Path, put, textOf } from './yaml/data.ts';

const SHOWN = {
  project: ['connections', 'variables', 'hooks', 'notify', 'environments'],
  workflow: ['description', 'timezone', 'parameter_file', 'variables', 'schedule', 'triggers', 'hooks', 'notify'],
  worklet: ['description', 'variables'],
  mapping: ['description', 'parameters', 'variables'],
  flow: ['description', 'enabled', 'parameters', 'services'],
  group: ['description', 'parameters', 'services'],
  task: ['description', 'on_error', 'timeout', 'retry', 'hooks'],
};
const GRAPHS = ['tasks', 'steps', 'processors', 'groups'];

export function Settings({ kind, scope }: { kind: Kind | undefined; scope: Path }): ReactNode {
  const { file, data, change, definitions } = useDesign();
  const value = get(data, ...scope);
  function onChange(given: Data | undefined): void {
    // A new key goes above the graph, where people look for it.
    const [entries, old] = [[...entriesOf(given)], entriesOf(value)];
    const graph = entries.findIndex(([key]) => GRAPHS.includes(key));
    const added = entries.findIndex(([key]) => !old.has(key));
    if (graph >= 0 && added > graph) entries.splice(graph, 0, ...entries.splice(added, 1));
    change(put(data, scope, new Map(entries)));
  }
  const whole = { path: scope, value, onChange };
  if (scope.length > 0) {
    if (kind === 'flow') return <PlaceForm {...whole} place="group" shown={SHOWN.group} />;
    return (
      <Empty title="Nothing is selected">Select a task to change it. The task that holds these is one level up.</Empty>
    );
  }
  if (file === PROJECT_FILE) return <PlaceForm {...whole} place="project" shown={SHOWN.project} />;
  if (!kind)
    return (
      <Empty title="This file does not say what it is">Start its YAML with a line such as "workflow: nightly".</Empty>
    );

  const name = textOf(data.get(kind));
  const usedBy = definitions.find((each) => each.file === file)?.usedBy ?? [];
  const isTaken = (wanted: string): boolean =>
    definitions.some((each) => each.kind === kind && each.name === wanted && each.file !== file);
  const settings = <PlaceForm {...whole} place={kind} shown={SHOWN[kind]} without={['use']} />;
  return (
    <div className="form">
      <h2>{KINDS[kind].title}</h2>
      <div className="field">
        <label htmlFor="definition-name">Name</label>
        <NameInput
          id="definition-name"
          label="Name"
          name={name}
          faultOf={(wanted) => isTaken(wanted) && `Another ${kind} has that name.`}
          onRename={(wanted) => change(put(data, [kind], wanted))}
        />
        {usedBy.length > 0 && <p className="hint">Used under this name by {usedBy.join(', ')}.</p>}
      </div>
      {kind === 'task' && <TaskBody {...whole} choosesKind />}
      {kind === 'task' ? (
        <Fold title="Task settings" isOpen>
          {settings}
        </Fold>
      ) : (
        settings
      )}
    </div>
  );
}
