import { connectors } from '../connectors/list.ts';
import type { Components } from '../definition/component.ts';
import { workTasks } from '../tasks/list.ts';
import { controlKinds } from '../workflow/kinds/list.ts';

/** A kind that both lists have, as `wait`, is one declaration with an implementation added. */
export const components: Components = {
  tasks: [...new Map([...controlKinds, ...workTasks].map((spec) => [spec.kind, spec])).values()],
  connectors,
};
