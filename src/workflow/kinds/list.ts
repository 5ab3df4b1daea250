import type { ControlKind } from '../control-kind.ts';
import { assignKind } from './assign.ts';
import { controlKind } from './control.ts';
import { decisionKind } from './decision.ts';
import { forEachKind } from './for-each.ts';
import { raiseKind } from './raise.ts';
import { timerKind } from './timer.ts';
import { waitKind } from './wait.ts';
import { workletKind } from './worklet.ts';

export const controlKinds: ControlKind[] = [
  assignKind,
  decisionKind,
  controlKind,
  timerKind,
  waitKind,
  raiseKind,
  workletKind,
  forEachKind,
];
