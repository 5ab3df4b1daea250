import { Failure } from '../common/failure.ts';
import { Catalog } from '../definition/catalog.ts';
import type { Formula } from '../definition/plan.ts';
import { Problems } from '../definition/problems.ts';
import { readYaml } from '../definition/read-yaml.ts';
import { recordedSources } from '../definition/sources.ts';
import { isSpliced, type Value } from '../language/value.ts';
import type { Mapping } from '../mapping/definition/mapping.ts';
import { findMapping, readMapping } from '../mapping/definition/read.ts';
import { runMapping } from '../mapping/run.ts';
import { Tally } from '../mapping/tally.ts';
import { paramKey } from '../workflow/parameters.ts';
import type { RowCounts } from '../workflow/state.ts';
import type { SessionOptions } from './session.ts';
import { CountedFailure, type SessionPorts, type TaskContext, type TaskResult } from './task.ts';

export function mappingOf(
  { mapping: name, overrides }: SessionOptions,
  { files }: Pick<SessionPorts, 'files'>,
  path: string,
): Mapping {
  const [catalog, problems] = [new Catalog(recordedSources(files)), new Problems()];
  const file = { path: `the overrides of "${path}"`, text: JSON.stringify(overrides?.$verbatim ?? {}) };
  const definition = findMapping(catalog, name, { file, offset: 0 }, problems);
  const mapping = definition && readMapping(definition, catalog, problems, readYaml(file, problems));
  problems.throwErrors();
  return mapping as Mapping;
}

/** Code can be passed only as a constant, or from a variable that is code of the same kind. */
function passedValue(
  key: string,
  formula: Formula,
  mapping: Mapping,
  ports: SessionPorts,
  context: TaskContext,
): Value {
  const { name, type = 'untyped' } = mapping.declarations.get(key.slice(2)) ?? {};
  const { root, references } = formula.$expression;
  if (
    key.startsWith('$$') &&
    isSpliced(type) &&
    references.length > 0 &&
    !(root.kind === 'reference' && ports.read(root.reference).type === type)
  ) {
    throw new Failure(
      `"${name}" is spliced as ${type}, so a computed value cannot set it.`,
      'Declare it as a string or an identifier.',
    );
  }
  return ports.reveal(context.evaluate(formula));
}

function countsOf({ read, written, rejected, filtered, rejectedBy, rejectFile }: Tally): RowCounts {
  return {
    rowsRead: read,
    rowsWritten: written,
    rowsRejected: rejected,
    rowsFiltered: filtered,
    rejectedBy: { sources: rejectedBy.source, steps: rejectedBy.step },
    rejectFile,
  };
}

export async function runSession(options: SessionOptions, context: TaskContext): Promise<TaskResult> {
  const { mapping: _, overrides: __, with: given = {}, returns = {}, parameter_file, ...settings } = options;
  const formulas = Object.entries(given).map(([name, formula]) => [paramKey(name), formula] as const);
  const ports = await context.session(
    parameter_file,
    formulas.map(([key]) => key),
  );
  const mapping = mappingOf(options, ports, context.path);
  const passed = new Map(formulas.map(([key, formula]) => [key, passedValue(key, formula, mapping, ports, context)]));
  const rejectFile = `rejects/${context.path.replace(/[^\p{L}\p{N}_.-]+/gu, '_')}-${context.run.id}.csv`;
  const tally = new Tally();
  function conclude(values: Map<string, Value>): TaskResult['returned'] {
    const read = (name: string): Value => values.get(name.toLowerCase()) ?? ports.read({ kind: 'variable', name });
    return Object.entries(returns).map(([name, formula]) => {
      const value = context.evaluate(formula, read);
      ports.checkAssignment(name, value);
      return [name, value];
    });
  }
  try {
    const configured = { ...mapping, settings: { ...mapping.settings, ...settings } };
    const returned = await runMapping(
      configured,
      { passed, rejectFile, tally, conclude, attempts: ports.attempts },
      { ...context, ...ports },
    );
    return { ...countsOf(tally), returned };
  } catch (error) {
    throw error instanceof Failure
      ? new CountedFailure(error.message, { ...countsOf(tally), rowsWritten: 0 }).of(error.kind)
      : error;
  }
}
