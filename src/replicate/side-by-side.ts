// Runs jobs on several workers, each job after those that it must follow.
interface Ordered<Job> {
  after: Job[];
  plan: { continuesOnError?: boolean };
}

type RunJob<Job> = (job: Job) => Promise<void>;

/**
 * `hire` opens a worker, and keeps it open while `use` runs. One that cannot be opened is done without, as a server may
 * limit its connections. After a failure no job starts, unless the one that failed allows it. Gives the failures.
 */
export async function runSideBySide<Job extends Ordered<Job>>(
  jobs: Job[],
  first: RunJob<Job>,
  others: number,
  hire: (use: (run: RunJob<Job>) => Promise<void>) => Promise<void>,
): Promise<unknown[]> {
  const waiting = [...jobs];
  const running = new Map<Job, Promise<void>>();
  const ended = new Set<Job>();
  const failures: unknown[] = [];

  async function work(run: RunJob<Job>): Promise<void> {
    while (waiting.length > 0) {
      const place = waiting.findIndex(({ after }) => after.every((job) => ended.has(job) || !jobs.includes(job)));
      const [job] = place < 0 ? [] : waiting.splice(place, 1);
      if (!job) {
        await Promise.race(running.values());
        continue;
      }
      const done = run(job)
        .catch((error: unknown) => {
          failures.push(error);
          if (!job.plan.continuesOnError) waiting.length = 0;
        })
        .finally(() => {
          ended.add(job);
          running.delete(job);
        });
      running.set(job, done);
      await done;
    }
  }

  await Promise.all([work(first), ...Array.from({ length: others }, () => hire(work).catch(() => {}))]);
  return failures;
}
