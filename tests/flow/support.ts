// Runs flows in this process, through the real definition reader, engine and store.

import { test } from 'vitest';
import { Problems } from '../../src/definition/problems.ts';
import { readYaml } from '../../src/definition/read-yaml.ts';
import { toPlain } from '../../src/definition/yaml-node.ts';
import { Content } from '../../src/flow/content.ts';
import { FlowView } from '../../src/flow/inspect.ts';
import { processors } from '../../src/flow/processors/list.ts';
import { loadFlow, startFlow } from '../../src/runtime/flows.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { program } from '../support/file-servers.ts';
import { dedent, project } from '../support/project.ts';

const UNLIMITED = { backPressure: { count: 0, size: 0 }, prioritize: [], expire: 0 };

export function withProgram(name) {
  const isThere = program(name) !== undefined;
  if (!isThere && !process.env.CI) console.warn(`SKIPPING the tests that need ${name}: it is not installed.`);
  return test.runIf(isThere || process.env.CI);
}

function seen(item) {
  const bytes = Buffer.from(item.content.bytes());
  return { bytes, text: bytes.toString(), attributes: Object.fromEntries(item.attributes()) };
}

function extra(name, worker, routes) {
  const declaration = { kind: name, relationships: ['success'], create: () => worker };
  return { name, declaration, services: new Map(), routes, failures: ['failure'], concurrentTasks: 1, disabled: false };
}

function feeder(to, items) {
  const poll = (step) => {
    for (const given of items) {
      const { content = '', attributes } =
        typeof given === 'string' || Buffer.isBuffer(given) ? { content: given } : given;
      step.send(step.create(undefined, attributes, Content.of(content)), 'success');
    }
  };
  return extra(`feed ${to}`, { poll }, new Map([['success', [{ to, ...UNLIMITED }]]]));
}

/**
 * Runs a flow until it is drained. `feed` gives processors items, and `ended` has those that reached `end`, by
 * "processor.relationship". `files` are written first, into `folder` if an earlier run's is given.
 * With `watch`, it runs as under --watch until that function has returned.
 */
export async function runFlow(yaml, { feed = {}, files = {}, params = {}, folder = project(), watch } = {}) {
  for (const [name, content] of Object.entries({ ...files, 'flow.yaml': yaml })) folder.write(name, content);
  const workspace = new Workspace({ project: folder.root }, 'flow.yaml');
  const result = { ended: {}, dead: [], log: [], folder, document: undefined };
  const plan = loadFlow(workspace, { target: { file: 'flow.yaml' }, params: Object.entries(params) });
  for (const { name, routes } of [...plan.processors]) {
    for (const [relationship, targets] of routes) {
      if (targets === 'dead' || targets.length > 0) continue;
      const key = `${name}.${relationship}`;
      const each = (item, step) => {
        result.ended[key] ??= [];
        result.ended[key].push(seen(item));
        step.drop(item);
      };
      routes.set(relationship, [{ to: `end of ${key}`, ...UNLIMITED }]);
      plan.processors.push(extra(`end of ${key}`, { each }, new Map([['failure', 'dead']])));
    }
  }
  plan.processors.unshift(...Object.entries(feed).map(([to, items]) => feeder(to, items)));

  const stop = new AbortController();
  let watching;
  try {
    result.document = await startFlow(workspace, plan, {
      isWatching: watch !== undefined,
      stop: stop.signal,
      abort: new AbortController().signal,
      log: (processor, line) => result.log.push(`[${processor}] ${line}`),
      started() {
        watching = watch && (async () => watch(result))().finally(() => stop.abort());
        watching?.catch(() => undefined);
      },
    });
    await watching;
  } finally {
    await workspace.close();
  }
  const view = new FlowView(folder.path(`.millrace/default/flows/${plan.name}`));
  result.dead = Array.from(view.items({ dead: true }), ([item]) => seen(item));
  view.close();
  return result;
}

/**
 * Runs one processor, written as YAML or as an object, on these items. Gives what each relationship got, and `dead`.
 * `log`, `folder` and `document` are there too, but not enumerable.
 */
export async function runProcessor(processor, items = [], { services, connections, parameters, ...options } = {}) {
  const plain = (given) =>
    typeof given === 'string' ? toPlain(readYaml({ path: 'test', text: dedent(given) }, new Problems())) : given;
  const body = plain(processor);
  const declaration = processors.find(({ kind }) => kind in body);
  const { relationships = [] } = declaration ?? {};
  const parsed = declaration?.options.safeParse(body[declaration.kind] ?? {});
  const names = Array.isArray(relationships) ? relationships : parsed.success ? relationships.of(parsed.data) : [];
  const routes = { ...Object.fromEntries(names.map((name) => [name, 'end'])), ...body.routes };
  const flow = {
    flow: 'test',
    connections,
    parameters,
    services: plain(services),
    processors: { it: { ...body, routes } },
  };
  const feed = items.length > 0 ? { it: items } : {};
  const { ended, dead, ...rest } = await runFlow(JSON.stringify(flow, undefined, 1), { feed, ...options });
  const out = Object.fromEntries(Object.entries(ended).map(([key, sent]) => [key.slice('it.'.length), sent]));
  for (const [name, value] of Object.entries(rest)) Object.defineProperty(out, name, { value });
  return dead.length > 0 ? Object.assign(out, { dead }) : out;
}
