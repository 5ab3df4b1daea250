import type { StepKind } from '../step.ts';
import { aggregateStep } from './aggregate.ts';
import { expressionStep } from './expression.ts';
import { filterStep } from './filter.ts';
import { inputStep } from './input.ts';
import { joinStep } from './join.ts';
import { lookupStep } from './lookup.ts';
import { mappletStep } from './mapplet.ts';
import { normalizeStep } from './normalize.ts';
import { outputStep } from './output.ts';
import { procedureStep } from './procedure.ts';
import { rankStep } from './rank.ts';
import { routeStep } from './route.ts';
import { selectStep } from './select.ts';
import { sequenceStep } from './sequence.ts';
import { sortStep } from './sort.ts';
import { sourceStep } from './source.ts';
import { sqlStep } from './sql.ts';
import { targetStep } from './target.ts';
import { transactionStep } from './transaction.ts';
import { unionStep } from './union.ts';
import { updateStrategyStep } from './update-strategy.ts';

export const stepKinds: StepKind[] = [
  sourceStep,
  targetStep,
  expressionStep,
  selectStep,
  filterStep,
  routeStep,
  aggregateStep,
  sortStep,
  joinStep,
  lookupStep,
  rankStep,
  unionStep,
  sequenceStep,
  normalizeStep,
  updateStrategyStep,
  transactionStep,
  sqlStep,
  procedureStep,
  mappletStep,
  inputStep,
  outputStep,
];
