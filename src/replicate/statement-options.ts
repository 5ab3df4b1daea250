// The options after WITH in a REPLICATE.
import { Failure } from '../common/failure.ts';
import { suggest } from '../common/nearest.ts';
import type { ReplicateOption } from '../language/replicate/statement.ts';
import { LOOKBACK_FIX, modeFault, parseLookback } from './mode-options.ts';
import { DELETES, MODES, type TablePlan, USUAL_INTERVAL } from './plan.ts';

export type StatementOptions = Omit<TablePlan, 'source'>;

const UNITS = ['minutes', 'hours', 'days', 'weeks', 'months', 'years'] as const;

class Written {
  constructor(private readonly option: ReplicateOption) {}

  get text(): string {
    return this.option.value;
  }

  refuse(fix: string): never {
    throw new Failure(`The option ${this.option.name} cannot be '${this.text}'.`, fix);
  }

  get flag(): boolean {
    return /^(true|false|yes|no|on|off|1|0)$/i.test(this.text)
      ? /^(t|y|on|1)/i.test(this.text)
      : this.refuse('Write true or false.');
  }

  get count(): number {
    return /^\d{1,9}$/.test(this.text) ? Number(this.text) : this.refuse('Write a whole number.');
  }

  /** CData spells some with more words, as `Soft Delete`, and some with fewer letters, as `day`. */
  oneOf<Choice extends string>(choices: readonly Choice[]): Choice {
    const text = this.text.toLowerCase().replace(/[ _]?deletes?$/, '');
    return (
      choices.find((choice) => choice === text || choice === `${text}s`) ??
      this.refuse(`Choose from: ${choices.join(', ')}.`)
    );
  }

  /** `a, b`, or `Table=a, Other=b`. */
  get columns(): TablePlan['cursorChoices'] {
    return this.text.split(',').flatMap((item) => {
      const [column, table] = item
        .split('=')
        .map((name) => name.trim().replace(/^\[(.*)\]$/, '$1'))
        .reverse();
      return column ? { table, column } : [];
    });
  }
}

type Reader = (written: Written, soFar: StatementOptions) => Partial<StatementOptions>;

const reloading: Reader = ({ flag }) => (flag ? { reloads: true } : {});
/** Rows stream in batches of bytes, times keep their zone, and the log has one level. */
const noEffect: Reader = () => ({});

const OPTIONS: Record<string, Reader> = {
  DropTable: reloading,
  TruncateTable: reloading,
  TruncateTableData: reloading,
  AlterSchema: ({ flag }) => ({ altersSchema: flag }),
  IncrementalCheckColumns: ({ columns }) => ({ cursorChoices: columns }),
  ReplicateTimeCheckColumns: ({ columns }) => ({ cursorChoices: columns }),
  ReplicateStartDate: ({ text }) => ({ start: text }),
  ReplicateStartValue: ({ text }) => ({ start: text }),
  ReplicateEndDate: ({ text }) => ({ end: text }),
  ReplicateInterval: (written, { interval = USUAL_INTERVAL }) => ({
    interval: { ...interval, count: written.count || written.refuse('Write a whole number above 0.') },
  }),
  ReplicateIntervalUnit: (written, { interval = USUAL_INTERVAL }) => ({
    interval: { ...interval, unit: written.oneOf(UNITS) },
  }),
  AutoTruncateStrings: ({ flag }) => ({ cutsText: flag }),
  ContinueOnError: ({ flag }) => ({ continuesOnError: flag }),
  CommandTimeout: ({ count }) => ({ timeout: Math.min(count * 1000, 2 ** 31 - 1) }),
  SkipDeleted: ({ flag }) => (flag ? { deletes: 'skip' } : {}),
  DeletionBehavior: (written) => ({ deletes: written.oneOf(DELETES) }),
  HistoryMode: ({ flag }, { mode }) => (!flag ? {} : mode === 'cdc' ? { history: true } : { mode: 'history' }),
  TableNamePrefix: ({ text }) => ({ prefix: text }),
  CacheSchema: ({ text }) => ({ toSchema: text }),
  TransactionSize: ({ count }) => ({ commitEvery: count || undefined }),
  BatchSize: noEffect,
  Verbosity: noEffect,
  UseGmtDateTime: noEffect,
  Mode(written, soFar) {
    const mode = written.oneOf(MODES);
    return mode === 'cdc' && soFar.mode === 'history' ? { mode, history: true } : { mode };
  },
  Lookback: (written) => ({ lookback: parseLookback(written.text) ?? written.refuse(LOOKBACK_FIX) }),
};

export function statementOptions(options: readonly ReplicateOption[]): StatementOptions {
  const plan: StatementOptions = { mode: 'merge' };
  for (const option of options) {
    const name = Object.keys(OPTIONS).find((known) => known.toLowerCase() === option.name.toLowerCase());
    if (!name) throw new Failure(`There is no option ${option.name}.`, suggest(option.name, Object.keys(OPTIONS)));
    Object.assign(plan, OPTIONS[name]?.(new Written(option), plan));
  }
  const fault = modeFault({ ...plan, cursor: plan.cursorChoices?.[0]?.column });
  if (fault) throw new Failure(fault.problem, fault.fix);
  return plan;
}
