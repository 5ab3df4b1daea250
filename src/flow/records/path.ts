import { recordPath } from '../../language/nifi/record-path/index.ts';
import { compiled } from '../expressions.ts';

/** A RecordPath as an option. */
export const path = compiled(recordPath);
