// How each kind of transformation becomes steps.
import type { Conversion } from '../builder.ts';
import type { Node } from '../graph.ts';
import { Unsupported } from '../stream.ts';
import { expression } from './expression.ts';
import { connectedLookup, unconnectedLookup } from './lookup.ts';
import { activeMapplet, isPassive, passiveMapplet } from './mapplet.ts';
import { joiner, union } from './merging.ts';
import { normalizer } from './normalizer.ts';
import { aggregator, rank, sorter } from './ordering.ts';
import { calledProcedure, connectedProcedure } from './procedure.ts';
import { qualifier } from './qualifier.ts';
import { filter, router, transactionControl, updateStrategy } from './row-tests.ts';
import { sequence } from './sequence.ts';

const CONVERSIONS = new Map<string, Conversion>(
  Object.entries({
    'Source Qualifier': { active: qualifier },
    'App Multi-Group Source Qualifier': { active: qualifier },
    Normalizer: { active: normalizer },
    Expression: expression,
    // The mapplet gives it its rows.
    Input: {},
    Mapplet: { active: activeMapplet },
    Lookup: { passive: connectedLookup, called: unconnectedLookup },
    Sequence: { passive: sequence },
    Stored: { passive: connectedProcedure, called: calledProcedure },
    Router: { active: router },
    Aggregator: { active: aggregator },
    Sorter: { active: sorter },
    Joiner: { active: joiner },
    Rank: { active: rank },
    Union: { active: union },
    Filter: filter,
    'Update Strategy': updateStrategy,
    'Transaction Control': transactionControl,
  }),
);

export function conversionOf(node: Node): Conversion {
  const conversion = node.inner && isPassive(node.inner) ? { passive: passiveMapplet } : CONVERSIONS.get(node.type);
  if (!conversion) throw new Unsupported(node, `Millrace has no ${node.type} transformation.`);
  return conversion;
}
