// Checks mappings, by themselves and as a workflow's sessions use them.
import { suggest } from '../common/nearest.ts';
import type { Definition } from '../definition/catalog.ts';
import type { Compiled } from '../definition/compile.ts';
import { connectionFault } from '../definition/connections.ts';
import { givesOutputs } from '../definition/place.ts';
import { SYSTEM_VARIABLES, type TaskPlan } from '../definition/plan.ts';
import { type Located, Problems } from '../definition/problems.ts';
import type { Project } from '../definition/project.ts';
import { child, descend, entriesOf, locate, type YamlNode } from '../definition/yaml-node.ts';
import { isServiceVariable, isSessionParameter } from '../language/parameters.ts';
import { mayHoldPlaceholders } from '../language/placeholders.ts';
import { checkMapping, mappletEnd, type PlannedStep } from '../mapping/check.ts';
import type { Mapping } from '../mapping/definition/mapping.ts';
import { findMapping, readMapping } from '../mapping/definition/read.ts';
import type { SessionOptions } from '../tasks/session.ts';
import { paramKey } from '../workflow/parameters.ts';

export type SessionPlans = Map<TaskPlan, { mapping: string; steps: PlannedStep[] }>;

/** A mapping that was found sound by itself, and the connections that it names. */
interface Sound {
  mapping: Mapping;
  connections: [name: string, at: Located][];
}

/** A session that changes nothing in one of these need not check its steps again, and so gets no plan. */
const soundMappings = new WeakMap<Definition, Sound>();

export async function validateMapping(definition: Definition, { catalog }: Project, problems: Problems): Promise<void> {
  const own = new Problems();
  const connections: Sound['connections'] = [];
  let readsOutside = false;
  try {
    const mapping = readMapping(definition, catalog, own);
    const watched: Mapping = {
      ...mapping,
      checkConnection: (name, at) => void connections.push([name, at]),
      isOutsideName() {
        readsOutside = true;
        return true;
      },
    };
    await checkMapping(watched, own, 'file');
    if (own.list().length === 0 && !readsOutside && !mappletEnd(mapping))
      soundMappings.set(definition, { mapping, connections });
  } finally {
    for (const problem of own.list()) problems.add(problem);
  }
}

function checkExchange({ returns = {} }: SessionOptions, body: YamlNode, mapping: Mapping, problems: Problems): void {
  const declared = Array.from(mapping.declarations.values(), ({ name }) => name);
  const fixFor = (name: string) => (declared.length > 0 ? suggest(name, declared) : 'Declare it in the mapping.');
  for (const [written, { key }] of entriesOf(child(body, 'with'))) {
    const name = written.replace(/^\$+/, '');
    const isKnown = paramKey(written).startsWith('$$')
      ? mapping.declarations.has(name.toLowerCase())
      : isSessionParameter(name, true) || isServiceVariable(name);
    if (!isKnown) problems.error(key, `"${mapping.name}" has no parameter or variable "${name}".`, fixFor(name));
  }
  for (const [receiver, { $expression }] of Object.entries(returns)) {
    for (const { kind, name } of $expression.references) {
      if (
        kind !== 'variable' ||
        mapping.declarations.has(name.toLowerCase()) ||
        mapping.isOutsideName?.(name) !== false
      )
        continue;
      problems.error(
        locate(descend(body, ['returns', receiver]), name),
        `"${mapping.name}" has no variable "${name}".`,
        fixFor(name),
      );
    }
  }
}

/** A workflow's variable does not set a mapping's parameter by having its name. */
function warnOfUnpassed(
  options: SessionOptions,
  body: YamlNode,
  mapping: Mapping,
  outside: Set<string>,
  problems: Problems,
): void {
  const passed = Object.keys(options.with ?? {}).map(paramKey);
  for (const [key, { name, persistent }] of mapping.declarations) {
    if (persistent || !outside.has(key) || passed.includes(`$$${key}`)) continue;
    const cause = `"${mapping.name}" has a parameter "${name}" of its own, which the variable of that name does not set.`;
    problems.warn(body, cause, `To pass it, add "with: {${name}: $$${name}}".`);
  }
}

/** `isWhole` is false for a reusable task or worklet, whose workflow is not known. */
export async function checkSessions(
  { reader, project, connections }: Compiled,
  isWhole: boolean,
  problems: Problems,
): Promise<SessionPlans> {
  const tasks = [...reader.tasks.keys()];
  const outside = new Set([
    ...SYSTEM_VARIABLES.keys(),
    ...tasks.flatMap((task) => task.graph?.variables ?? []).map(({ name }) => name.toLowerCase()),
  ]);
  const hasOutputs = tasks.some((task) => givesOutputs(task, reader));
  const plans: SessionPlans = new Map();
  for (const [task, { body }] of reader.tasks) {
    const name = body?.spec.mapping?.(task.options);
    const definition =
      body && name !== undefined && findMapping(project.catalog, name, descend(body.node, ['mapping']), problems);
    if (!definition) continue;
    const options = task.options as SessionOptions;
    const overrides = child(body.node, 'overrides');
    const sound = overrides || options.high_precision !== undefined ? undefined : soundMappings.get(definition);
    const mapping = sound ? { ...sound.mapping } : readMapping(definition, project.catalog, problems, overrides);
    const { high_precision = mapping.settings.high_precision } = options;
    mapping.settings = { ...mapping.settings, high_precision };
    if (isWhole) {
      mapping.isOutsideName = (variable) => hasOutputs || outside.has(variable.toLowerCase());
      mapping.checkConnection = (connection, at) => {
        const fault =
          !mayHoldPlaceholders(connection) &&
          connectionFault(connection, 'tables', connections, project.components.connectors);
        if (fault) problems.error(at, ...fault);
      };
    }
    checkExchange(options, body.node, mapping, problems);
    warnOfUnpassed(options, body.node, mapping, outside, problems);
    for (const [connection, at] of sound?.connections ?? []) mapping.checkConnection?.(connection, at);
    if (!sound) plans.set(task, { mapping: mapping.name, steps: await checkMapping(mapping, problems, 'session') });
  }
  return plans;
}
