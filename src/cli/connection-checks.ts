// validate --connect: tries the secrets, connections, tables and privileges that definitions need. It writes nothing.

import { messageOf } from '../common/failure.ts';
import { absentPath } from '../connectors/stand-in.ts';
import { compileProject } from '../definition/compile.ts';
import { hooksOf, type TaskPlan, type WorkflowPlan } from '../definition/plan.ts';
import { type Problem, Problems } from '../definition/problems.ts';
import { PROJECT_FILE } from '../definition/sources.ts';
import { checkAccess } from '../mapping/readiness.ts';
import { findObstacles } from '../replicate/readiness.ts';
import type { Binder } from '../runtime/bind.ts';
import { inventory, outline } from '../runtime/inventory.ts';
import { projectBinder, runStandalone } from '../runtime/standalone.ts';
import type { Workspace } from '../runtime/workspace.ts';
import { type ReplicateOptions, replicationPlan } from '../tasks/replicate-options.ts';
import type { ConnectionContext } from '../tasks/task.ts';
import { tryOut } from './connections.ts';
import { sessionAccesses } from './session-accesses.ts';
import { withInterruptions } from './signals.ts';
import { targetOf } from './workspace.ts';

const SECRET = /\{secret:[^{}]+\}/g;

const everyTask = (task: TaskPlan): TaskPlan[] =>
  [...(task.graph?.tasks ?? []), ...hooksOf(task)].flatMap((inner) =>
    inner.disabled ? [] : [inner, ...everyTask(inner)],
  );

class ConnectionChecks {
  readonly problems: Problem[] = [];
  /** Whether each connection answered, by its name and definition. */
  private readonly tried = new Map<string, boolean>();

  constructor(
    private readonly workspace: Workspace,
    private readonly context: ConnectionContext,
    private readonly files: Map<string, string>,
  ) {}

  /** The problem is placed where `name` is a key, in the first of the files that has it. */
  private report(severity: Problem['severity'], paths: string[], name: string, message: string): void {
    const places = paths.map((file) => {
      const lines = this.files.get(file)?.split('\n') ?? [];
      const line = lines.findIndex((text) => text.includes(name));
      return { file, line: line + 1, column: (lines[line]?.indexOf(name) ?? 0) + 1 };
    });
    const at = places.find(({ line }) => line > 0) ?? { file: paths[0] ?? PROJECT_FILE, line: 1, column: 1 };
    const [cause = '', ...fix] = this.workspace.secrets.mask(message).split('\n');
    if (!this.problems.some((one) => one.cause === cause && one.at.file === at.file))
      this.problems.push({ severity, at, cause, fix: fix.join(' ').trim() });
  }

  checkSecrets(binder: Binder, file: string): void {
    const text = this.files.get(file)?.replace(/(^|\s)#.*/g, '') ?? '';
    for (const reference of new Set(text.match(SECRET))) {
      try {
        binder.options(reference);
      } catch (error) {
        this.report('error', [file], reference, messageOf(error));
      }
    }
  }

  async checkConnections(plan: WorkflowPlan, binder: Binder, isUsed: (name: string) => boolean): Promise<Set<string>> {
    const broken = new Set<string>();
    for (const [name, definition] of Object.entries(plan.connections).filter(([name]) => isUsed(name))) {
      const id = JSON.stringify([name, definition]);
      try {
        const settings = this.tried.has(id) ? undefined : binder.connection(name);
        // A file that is not there yet may be a destination.
        if (settings && !absentPath(settings, this.context)) await tryOut(settings, this.context);
        if (settings) this.tried.set(id, true);
      } catch (error) {
        this.tried.set(id, false);
        this.report('error', [PROJECT_FILE, plan.file], `${name}:`, messageOf(error));
      }
      if (!this.tried.get(id)) broken.add(name);
    }
    return broken;
  }

  async checkWorkflow(plan: WorkflowPlan): Promise<void> {
    const binder = projectBinder(this.workspace, plan);
    const tasks = everyTask(plan.root);
    const written = JSON.stringify([tasks.map(({ options }) => options), plan.notify, plan.mappings.files]);
    const words = new Set(written.replaceAll('\\n', ' ').split(/[^\w.-]+/));
    const broken = await this.checkConnections(plan, binder, (name) => words.has(name));
    const replications = tasks.filter(({ kind }) => kind === 'replicate');
    const destinations = replications.map(({ options }) => (options as ReplicateOptions).to);
    for (const { name, options: given } of replications) {
      const report = (severity: Problem['severity'], message: string) =>
        this.report(severity, [plan.file], `${name}:`, `Task "${name}": ${message}`);
      let options: ReplicateOptions;
      try {
        options = binder.options(given) as ReplicateOptions;
      } catch {
        report('warning', 'its tables were not checked.\nIt needs a value that only a run has.');
        continue;
      }
      if (broken.has(options.from) || broken.has(options.to)) continue;
      // Its source may be what another task is there to make.
      const severity = destinations.includes(options.from) ? 'warning' : 'error';
      try {
        const [from, to] = [binder.connection(options.from), binder.connection(options.to)];
        for (const obstacle of await findObstacles(from, to, replicationPlan(options), this.context))
          report(severity, obstacle);
      } catch (error) {
        report(severity, messageOf(error));
      }
    }
    await this.checkSessions(plan, binder, broken, tasks);
  }

  private async checkSessions(
    plan: WorkflowPlan,
    binder: Binder,
    broken: Set<string>,
    tasks: TaskPlan[],
  ): Promise<void> {
    const all = sessionAccesses(plan, this.workspace);
    const filled = tasks.flatMap(({ kind, options }) => {
      const { to, connection } = (options ?? {}) as { to?: unknown; connection?: unknown };
      return kind === 'replicate' ? to : kind === 'sql' ? connection : [];
    });
    for (const { task, step, access } of all) {
      const report = (severity: Problem['severity'], message: string) =>
        this.report(severity, [plan.file], `${task.name}:`, `Task "${task.name}"${message}`);
      if (!access) {
        report('warning', ': not all its tables were checked.\nIt needs a value that only a run has.');
        continue;
      }
      const { connection, writes, prepares } = access;
      if (connection !== undefined && broken.has(connection)) continue;
      // What it reads may be what something else is there to make.
      const isMadeElsewhere = all.some(
        ({ task: other, access: theirs }) =>
          other !== task &&
          theirs?.writes &&
          theirs.connection === connection &&
          (access.query !== undefined || theirs.table?.toLowerCase() === access.table?.toLowerCase()),
      );
      const mayCome = connection === undefined || prepares || filled.includes(connection) || isMadeElsewhere;
      await checkAccess(access, { ...this.context, connection: binder.connection }).catch((error: unknown) =>
        report(mayCome && !writes ? 'warning' : 'error', `, step "${step}": ${messageOf(error)}`),
      );
    }
  }
}

/** Of one definition, or with no `target` of the whole project. The definitions themselves are valid. */
export function checkConnections(workspace: Workspace, target: string | undefined): Promise<Problem[]> {
  async function check(context: ConnectionContext): Promise<Problem[]> {
    const project = workspace.project(new Problems());
    const sources = [...(project.file ? [project.file] : []), ...project.catalog.all()];
    const checks = new ConnectionChecks(workspace, context, new Map(sources.map(({ path, text }) => [path, text])));
    const shared = compileProject(project, new Problems());
    const binder = projectBinder(workspace, shared);
    const chosen =
      target === undefined || workspace.targetFile === PROJECT_FILE ? undefined : targetOf(workspace, target);
    const entries = inventory(workspace).entries.filter(
      ({ name, file }) => !chosen || ('file' in chosen ? chosen.file === file : chosen.name === name),
    );
    await checks.checkConnections(shared, binder, () => !chosen);
    for (const { kind, file } of entries) {
      checks.checkSecrets(binder, file);
      if (kind === 'workflow' || kind === 'task') await checks.checkWorkflow(outline(workspace, { file }));
    }
    return checks.problems;
  }
  return withInterruptions((stopping) => runStandalone(workspace, stopping, { log() {}, progress() {} }, check));
}
