// What a mode with a cursor is given for one commit.
import type { Rows } from '../../connectors/database.ts';
import type { Step } from '../destination.ts';
import type { Spool } from '../rows/spool.ts';
import type { Work } from '../work.ts';
import type { CursorScale, Point } from './cursor-scale.ts';

export interface Delivery {
  /** The columns and the source's own key. It is not to be read. */
  shape: Rows;
  key: string[];
  /** The columns by which two rows are the same. */
  compared: string[];
  scale: CursorScale;
  /** Rows that the destination cannot hold yet. */
  fresh: Spool;
  isAscending: boolean;
  /** Rows that it may hold: each has a cursor from `from` on, or none. */
  doubtful: Spool[];
  from?: Point;
  /** `nothing`: it holds no rows. `others`: it holds only those of this reading's earlier commits. */
  holds: 'nothing' | 'others' | 'anything';
}

export type Deliver = (work: Work, delivery: Delivery) => Promise<Step[]>;
