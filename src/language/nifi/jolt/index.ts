// Jolt: JSON to JSON, by a specification that is itself JSON.
import { suggest } from '../../../common/nearest.ts';
import { parseJson } from '../json/parse.ts';
import type { Json } from '../json/value.ts';
import { modify } from './modify.ts';
import { cardinality, defaults, remove, sorted, type Transform } from './reshape.ts';
import { shift } from './shift.ts';
import { badSpec, specObject } from './trail.ts';

const OPERATIONS = new Map<string, (spec: Json | undefined) => Transform>([
  ['chain', chain],
  ['shift', shift],
  ['default', defaults],
  ['remove', remove],
  ['cardinality', cardinality],
  ['sort', () => sorted],
  ['modify-overwrite', (spec) => modify(spec, '+')],
  ['modify-default', (spec) => modify(spec, '~')],
  ['modify-define', (spec) => modify(spec, '_')],
]);

function operation(name: string, spec: Json | undefined): Transform {
  const compile = OPERATIONS.get(name.replace(/-beta$/, ''));
  return compile ? compile(spec) : badSpec(`has the unknown operation "${name}"`, suggest(name, OPERATIONS.keys()));
}

function chain(spec: Json | undefined): Transform {
  if (!Array.isArray(spec))
    return badSpec(
      'of a chain is not an array',
      'Write [{"operation": "shift", "spec": {…}}], or choose another jolt_transform.',
    );
  const steps = spec.map(specObject).map((step) => operation(String(step.get('operation') ?? ''), step.get('spec')));
  return (input) => steps.reduce((value, step) => step(value), input);
}

/** The spec may hold comments. The transform may change its input. */
export function compileJolt(name: string, spec: string): Transform {
  const bare = spec.replace(
    /("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g,
    (comment, text?: string) => text ?? comment.replace(/./g, ' '),
  );
  return operation(name, name === 'sort' ? undefined : parseJson(bare));
}
