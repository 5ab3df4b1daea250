/** A flow that has run for longer than this starts its count of failures anew. */
export const LONGEST_PAUSE = 60_000;

/** How long a flow rests before it is started again, after so many failures in a row. */
export const pauseAfter = (failures: number): number => Math.min(1000 * 2 ** (failures - 1), LONGEST_PAUSE);
