// A worker's picture of each run that it works for: the definition, and the states as the store has them.
import type { WorkflowPlan } from '../../definition/plan.ts';
import type { HeldCommit } from '../../store/postgres/commit.ts';
import { Machine } from '../../workflow/machine.ts';
import type { RunFacts, TaskState } from '../../workflow/state.ts';
import { loadRecorded } from '../load.ts';
import type { Workspace } from '../workspace.ts';
import type { Cluster, Start } from './cluster.ts';
import type { Hold } from './protocol.ts';
import { workplaceOf } from './workplace.ts';

const MOST_KEPT = 100;

export class Mirror {
  private built: Machine | undefined;
  private sequence: number | undefined;
  private latest: Promise<void> = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(
    private readonly cluster: Cluster,
    readonly workspace: Workspace,
    readonly plan: WorkflowPlan,
    readonly facts: RunFacts,
    readonly start: Start,
  ) {}

  get machine(): Machine {
    this.built ??= new Machine(this.plan, this.facts, [], this.workspace.ports);
    return this.built;
  }

  /** Takes in a commit that this worker has made, which spares reading it back, unless there is a gap before it. */
  tell({ states, sequence }: HeldCommit, follows: number): void {
    this.latest = this.latest.then(() => {
      if (this.sequence === undefined || this.sequence < follows || this.sequence >= sequence) return;
      this.machine.mirror(states as TaskState[], Date.now());
      this.sequence = sequence;
    });
  }

  /** Reads the store unless it has that commit already. */
  async reach(sequence: number): Promise<void> {
    await this.latest;
    if ((this.sequence ?? -1) < sequence) await this.refresh();
    else this.machine.mirror([], Date.now());
  }

  /** Callers that arrive during one read share the next. */
  refresh(): Promise<void> {
    this.next ??= this.latest.then(async () => {
      this.next = undefined;
      const { states, sequence } = await this.cluster.holds.statesSince<TaskState>(this.facts.id, this.sequence);
      this.machine.mirror(states, Date.now());
      this.sequence = sequence;
    });
    this.latest = this.next.catch(() => undefined);
    return this.next;
  }
}

export class Mirrors {
  private readonly kept = new Map<string, Promise<Mirror | undefined>>();

  constructor(
    private readonly workspace: Workspace,
    private readonly cluster: Cluster,
  ) {}

  /** There is none once the hold has ended. */
  get(hold: Hold): Promise<Mirror | undefined> {
    const mirror = this.kept.get(hold.hold) ?? this.load(hold);
    this.kept.delete(hold.hold);
    this.kept.set(hold.hold, mirror);
    const [oldest = ''] = this.kept.keys();
    if (this.kept.size > MOST_KEPT) this.kept.delete(oldest);
    mirror.catch(() => this.forget(hold));
    return mirror;
  }

  tell(commit: HeldCommit, follows: number): void {
    this.kept.get(commit.hold)?.then(
      (mirror) => mirror?.tell(commit, follows),
      () => undefined,
    );
  }

  forget({ hold }: Hold): void {
    this.kept.delete(hold);
  }

  private async load({ run, hold }: Hold): Promise<Mirror | undefined> {
    const { holds, store } = this.cluster;
    const held = await holds.find<Start>(run);
    if (held?.hold !== hold) return undefined;
    const { definition, facts } = await store.readStart<RunFacts>(run);
    const workspace = workplaceOf(this.workspace, facts.root, held.start.watches);
    await workspace.refreshSecrets();
    const { plan } = loadRecorded(workspace, definition, facts, false);
    return new Mirror(this.cluster, workspace, plan, { ...facts, root: workspace.root }, held.start);
  }
}
