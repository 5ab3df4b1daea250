// Which options go with which mode, however they were written.
import { parseDuration } from '../common/duration.ts';
import type { Lookback, TablePlan } from './plan.ts';

export const LOOKBACK_FIX = 'Write a duration such as 10m, or a whole number for a cursor that is a number.';

export function parseLookback(text: string): Lookback | undefined {
  if (/^\d{1,15}$/.test(text)) return { count: Number(text) };
  const milliseconds = parseDuration(text);
  return milliseconds === undefined ? undefined : { milliseconds };
}

export interface OptionFault {
  option: 'cursor' | 'lookback' | 'start' | 'deletes' | 'history';
  problem: string;
  fix: string;
}

export function modeFault(
  plan: Pick<TablePlan, 'mode' | 'cursor' | 'start' | 'deletes' | 'history'> & { lookback?: unknown; where?: unknown },
): OptionFault | undefined {
  const { mode } = plan;
  const option = (['cursor', 'lookback', 'start'] as const).find((name) => plan[name] !== undefined);
  if (option && (mode === 'full' || mode === 'cdc')) {
    return {
      option,
      problem: `The mode "${mode}" takes no ${option}.`,
      fix: 'Remove it, or use the mode "incremental".',
    };
  }
  if (plan.history && mode !== 'cdc')
    return { option: 'history', problem: '"history" goes with the mode "cdc".', fix: 'Or write "mode: history".' };
  if (plan.history && plan.where !== undefined) {
    return {
      option: 'history',
      problem: 'A history from the log takes no "where".',
      fix: 'Filter the history in a view.',
    };
  }
  if (mode === 'append' && plan.deletes !== undefined && plan.deletes !== 'skip') {
    return { option: 'deletes', problem: 'The mode "append" never deletes.', fix: 'Use the mode "incremental".' };
  }
  return undefined;
}

/** Only a connection that declares its tables' cursors can make up for that. */
export function lacksCursor({ mode, cursor }: Pick<TablePlan, 'mode' | 'cursor'>): boolean {
  return cursor === undefined && (mode === 'incremental' || mode === 'append');
}
