// The names that an option may refer to.
import { type Data, entriesOf, get, isScalar, type Path, textOf } from '../yaml/data.ts';
import { type Design, declaredAs, kindIn, type Slot } from './context.ts';

/** By a component's kind and its option, the kind of definition that it names. */
const DEFINITIONS: Record<string, string> = {
  'session.mapping': 'mapping',
  'worklet.name': 'worklet',
  'workflow.name': 'workflow',
  'flow.name': 'flow',
  'mapplet.name': 'mapping',
};
const CAPABILITIES: Record<string, string> = { email: 'mail', http: 'http', sql: 'sql' };

/** The usual schedules, for those who do not read cron. */
export const CRON_WORDS = new Map([
  ['*/15 * * * *', 'Every 15 minutes'],
  ['0 * * * *', 'Every hour'],
  ['0 2 * * *', 'Every day at 02:00'],
  ['0 7 * * 1-5', 'Monday to Friday at 07:00'],
  ['0 2 * * 0', 'Every Sunday at 02:00'],
  ['0 2 1 * *', 'The first of each month at 02:00'],
]);
const DURATIONS = /^(every|timeout|delay|max_delay|deadline|for|expire|penalty)$/;

export const optionOf = (path: Path): string => path.findLast((step) => typeof step === 'string') ?? '';
const fullName = (path: Path): string =>
  path
    .filter((step) => typeof step === 'string')
    .slice(-2)
    .join('.');

export function definitionNamed({ path, owner }: Slot): string | undefined {
  return !owner && optionOf(path) === 'use' ? 'task' : DEFINITIONS[fullName(path)];
}

/** What a connection must be able to do, if the option names one. */
export function connectionNamed({ path, owner }: Slot): string | undefined {
  const option = optionOf(path);
  if (/^replicate\.(from|to)$/.test(fullName(path))) return 'tables';
  return (
    owner?.connections?.[option] ??
    (option === 'connection' ? (CAPABILITIES[String(path.at(-2))] ?? 'tables') : undefined)
  );
}

/** The entries of this section in each map around a path. */
function around(data: Data, path: Path, section: string): [string, Data][] {
  return path.flatMap((_, length) => [...entriesOf(get(data, ...path.slice(0, length), section))]);
}

export function suggestionsFor(slot: Slot, { data, definitions, connections, declarations }: Design): string[] {
  const { path, owner } = slot;
  const option = optionOf(path);
  const [kind, needs, role] = [definitionNamed(slot), connectionNamed(slot), owner?.services?.[option]];
  if (kind) return definitions.filter((each) => each.kind === kind).map(({ name }) => name);
  if (needs) {
    const able = connections.filter(({ connector, capabilities }) => !connector || capabilities.includes(needs));
    return [...able.map(({ name }) => name), ...entriesOf(data.get('connections')).keys()];
  }
  if (role) {
    const roleOf = (service: Data) =>
      declaredAs(declarations.services, kindIn(entriesOf(service), declarations.services))?.role;
    return around(data, path, 'services').flatMap(([name, service]) => (roleOf(service) === role ? name : []));
  }
  if (option === 'attach_log') return around(data, path, 'tasks').map(([name]) => name);
  if (option === 'cron') return [...CRON_WORDS.keys()];
  if (DURATIONS.test(option)) return ['30s', '5m', '1h', '1d'];
  if (option === 'timezone') return ['UTC', ...Intl.supportedValuesOf('timeZone')];
  if (fullName(path) !== 'wait.event') return [];
  return around(data, path, 'tasks').flatMap(
    ([, task]) => (isScalar(get(task, 'raise')) && textOf(get(task, 'raise'))) || [],
  );
}
