import { Problems } from '../../definition/problems.ts';
import { readFlow } from '../../flow/definition/read-flow.ts';
import { findFlow } from '../../runtime/flows.ts';
import type { Call } from '../../runtime/load.ts';
import type { Workspace } from '../../runtime/workspace.ts';
import type { Picture } from './picture.ts';

export function flowPicture(workspace: Workspace, target: Call['target']): { name: string; picture: Picture } {
  const problems = new Problems();
  const project = workspace.project(problems);
  const { name, processors } = readFlow(project, findFlow(project, target, problems), problems);
  problems.throwErrors();
  const ids = new Map(processors.map((processor, index) => [processor.name, `p${index + 1}`]));
  const idOf = (processor: string): string => ids.get(processor) ?? '';
  const boxes = processors.map(({ name: title, declaration, description, disabled }) => ({
    id: idOf(title),
    title,
    caption: declaration.kind,
    description,
    disabled,
    joinsAny: false,
  }));
  const arrows = processors.flatMap(({ name: from, routes }) =>
    [...routes].flatMap(([label, targets]) =>
      targets === 'dead'
        ? []
        : targets.map(({ to }) => ({ from: idOf(from), to: idOf(to), label, isAlternative: false })),
    ),
  );
  return { name, picture: { boxes, arrows } };
}
