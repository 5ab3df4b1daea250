// Turns the typed tree into closures, which run once or for each of millions of rows.
import { type Conversion, conversion } from './conversion.ts';
import type { Compiled, Context, MappingHooks } from './declaration.ts';
import type { LocatedReference } from './syntax.ts';
import type { Typed } from './typed-tree.ts';
import type { Native } from './types.ts';

/** Asked once for each reference. The readers are called whenever evaluation reaches it. */
export interface Bindings {
  /** Reads the value, held as `Natives` says for the type that the checker was told. */
  value(reference: LocatedReference): Compiled;
  /** Reads it as the text that it was given as. */
  spelling(reference: LocatedReference): Compiled<string | null>;
}

export function hooksOf({ mapping }: Context): MappingHooks {
  if (!mapping) throw new TypeError('An expression that was checked for a mapping needs its hooks to be compiled.');
  return mapping;
}

function compileConversion(convert: Conversion, operand: Compiled, context: Context): Compiled {
  return () => {
    const value = operand();
    return value === null ? null : convert(value, context);
  };
}

/** Not at compile time: a conversion may fail, and must do so only if evaluation reaches it. */
function once(compute: Compiled): Compiled {
  let value: Native | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}

export function compileExpression(tree: Typed, bindings: Bindings, context: Context): Compiled {
  // One cell serves nested chains too, as a step reads it before it evaluates anything else.
  let previous: Native = null;

  function compile(node: Typed): Compiled {
    switch (node.kind) {
      case 'literal': {
        const { value } = node;
        return () => value;
      }
      case 'reference':
        return bindings.value(node.reference);
      case 'spelling':
        return bindings.spelling(node.reference);
      case 'convert': {
        const { operand, type } = node;
        const compiled = compileConversion(conversion(operand.type, type) as Conversion, compile(operand), context);
        return operand.kind === 'literal' ? once(compiled) : compiled;
      }
      case 'call': {
        const names = node.args.map((argument) => ('reference' in argument ? argument.reference.name : undefined));
        return node.form.compile(node.args.map(compile), context, names);
      }
      case 'routine': {
        const call = hooksOf(context).routine(node.family, node.name);
        const args = node.args.map(compile);
        return () => call(args.map((argument) => argument()));
      }
      case 'steps': {
        const steps = node.steps.map(compile);
        return () => {
          for (const step of steps) previous = step();
          return previous;
        };
      }
      case 'previous':
        return () => previous;
    }
  }

  return compile(tree);
}
