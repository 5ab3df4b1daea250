// Runs a mapping by itself, with given rows in place of its sources.
import { BadCall, Failure } from '../common/failure.ts';
import type { SourceFile } from '../definition/problems.ts';
import { toPlain } from '../definition/yaml-node.ts';
import { placeFields } from '../mapping/definition/file-fields.ts';
import { preview } from '../runtime/preview.ts';
import type { Happened } from './expect/judge.ts';
import { type Play, playWorkflow } from './play.ts';
import { gathered, rowsFile } from './tables.ts';

const MOST_ROWS = 1_000_000;
const SESSION = 'session';

type Steps = Record<string, { source?: object; lookup?: object; input?: unknown }>;

const ORIGIN = [...Object.keys(placeFields), 'file_list', 'query', 'where'];

/** A source or a lookup keeps what it does to its rows, and loses where they come from. */
function withGivenRows({ act, stage }: Play): SourceFile {
  const { node } = act.subject;
  const given = Object.entries(act.given?.rows ?? {});
  if (given.length === 0) return node.file;
  const mapping = toPlain(node) as { steps: Steps };
  for (const [name, rows] of given) {
    const { source, lookup, input: _, ...rest } = mapping.steps[name] ?? {};
    const kept = Object.entries(lookup ?? source ?? {}).filter(([key]) => !ORIGIN.includes(key));
    const options = { ...Object.fromEntries(kept), file: rowsFile(stage, rows) };
    mapping.steps[name] = { ...rest, [lookup ? 'lookup' : 'source']: options };
  }
  return { path: node.file.path, text: JSON.stringify(mapping) };
}

export async function playMapping(play: Play): Promise<Partial<Happened> & Pick<Happened, 'run'>> {
  const { act, stage, halt } = play;
  const { workspace, clock } = stage;
  const { name, node } = act.subject;
  const { rows = {}, ...others } = act.expect ?? {};
  const holder = {
    path: `a session of ${name}`,
    text: JSON.stringify({ workflow: name, tasks: { [SESSION]: { session: name } } }),
  };
  workspace.rewritten = [withGivenRows(play), holder];

  const steps: Happened['steps'] = new Map();
  const call = { target: { file: node.file.path }, params: Object.entries(act.params ?? {}), rows: MOST_ROWS };
  try {
    for (const step of Object.keys(rows)) {
      const look = () =>
        gathered((receive) => preview(workspace, { ...call, step }, { stop: halt, abort: halt }, receive));
      steps.set(step, await clock.work(look));
    }
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof BadCall) throw error;
    return { steps, run: { status: 'FAILED', error: error.message } };
  }
  // A test of steps alone needs no targets.
  if (steps.size > 0 && Object.keys(others).length === 0) return { steps, run: { status: 'SUCCEEDED', error: null } };

  const { run, tasks } = await playWorkflow(play, holder.path);
  return { steps, run: { ...tasks.get(SESSION), ...run } };
}
