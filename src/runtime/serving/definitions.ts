// What a server can run: each workflow as its files last stood without an error.
import { EventEmitter } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, extname, join, resolve, sep } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Failure, NotFound } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { FolderWatch } from '../../connectors/local/folder-watch.ts';
import { compile } from '../../definition/compile.ts';
import type { WorkflowPlan } from '../../definition/plan.ts';
import { DefinitionError, formatProblem, type Problem, Problems, type SourceFile } from '../../definition/problems.ts';
import type { Project } from '../../definition/project.ts';
import { FOLDERS, PROJECT_FILE, recordedSources, sourcesOnDisk } from '../../definition/sources.ts';
import type { FlowPlan } from '../../flow/definition/plan.ts';
import type { Store } from '../../store/store.ts';
import { filesOf, type LastGood, readLastGood, writeLastGood } from '../last-good.ts';
import { type Call, type Loaded, loadCall, reloadCall } from '../load.ts';
import { validateFile } from '../validate.ts';
import type { Workspace } from '../workspace.ts';

/** An editor saves in several steps. */
const SETTLE = 100;
/** While a large project is checked, requests wait no longer than this. */
const LONGEST_TURN = 20;
/** No part of the project, such as the draft that a preview runs. */
const HIDDEN_YAML = /^\..+\.ya?ml$/i;
const MOST_CACHED_CALLS = 200;

export type Asked = Partial<Omit<Call, 'target'>>;

export interface Served<Plan = WorkflowPlan> {
  plan: Plan;
  /** Its own file comes first. */
  files: SourceFile[];
  /** Its files have errors now, and this is an earlier version. */
  isStale: boolean;
}

/** Its plan has been checked without its secrets, and cannot be run. */
export type ServedFlow = Served<FlowPlan>;

function mayMatter(path: string): boolean {
  if (/^(\.ya?ml|)$/i.test(extname(path))) return !HIDDEN_YAML.test(basename(path));
  // A folder's name may have a dot too.
  return existsSync(join(path, sep));
}

const isError = ({ severity }: Problem): boolean => severity === 'error';
const isFlow = (served: Served | ServedFlow): served is ServedFlow => 'processors' in served.plan;

export class Definitions extends EventEmitter<{ changed: [] }> {
  served = new Map<string, Served>();
  flows = new Map<string, ServedFlow>();
  /** By the file that was being checked. */
  problems = new Map<string, Problem[]>();
  private readonly calls = new Map<string, Loaded>();
  private readonly watch = new FolderWatch(mayMatter);
  private isBehind = false;
  private isClosed = false;
  private reloading: Promise<void> = Promise.resolve();

  constructor(
    private readonly workspace: Workspace,
    private readonly store: Store,
  ) {
    super();
    this.setMaxListeners(0);
  }

  /** A reusable part's problems are found once for each use, and listed once. */
  get allProblems(): Problem[] {
    return [...new Map([...this.problems.values()].flat().map((each) => [formatProblem(each), each])).values()];
  }

  get errors(): Problem[] {
    return this.allProblems.filter(isError);
  }

  get(name: string): Served {
    const served = this.served.get(name);
    if (served) return served;
    const problems = new Problems();
    const file = this.workspace.project(problems).catalog.find(['workflow', 'task'], name, problems);
    const faults = file && this.problems.get(file.path);
    if (faults?.length) throw new DefinitionError(faults);
    throw new NotFound(`There is no workflow "${name}".`, suggest(name, this.served.keys())).of('no_such_name');
  }

  load(name: string, asked: Asked): Loaded {
    const { plan, files } = this.get(name);
    const paramFile = asked.paramFile && resolve(this.workspace.root, asked.paramFile);
    const call = { params: [], ...asked, paramFile, target: { file: plan.file } };
    // Checking depends on which names are given, and not on their values.
    const key = JSON.stringify([name, ...[call.params, call.passed ?? []].map((given) => given.map(([each]) => each))]);
    const cached = paramFile ? undefined : this.calls.get(key);
    if (cached) return reloadCall(this.workspace, cached, call);
    const loaded = loadCall(this.workspace, call, recordedSources(files));
    if (this.calls.size >= MOST_CACHED_CALLS) this.calls.clear();
    if (!loaded.request.parameterFile) this.calls.set(key, loaded);
    return loaded;
  }

  reload(): Promise<void> {
    this.reloading = this.reloading.catch(() => undefined).then(() => this.readAll());
    return this.reloading;
  }

  /** Takes in the next change, which may be one that came while the files were last being read. */
  async follow(signal: AbortSignal): Promise<void> {
    if (!this.isBehind) await this.watch.changed(signal);
    this.isBehind = true;
    await sleep(SETTLE);
    if (!signal.aborted) await this.reload();
    this.isBehind = false;
  }

  close(): void {
    this.isClosed = true;
    this.watch.close();
  }

  /** Each is watched before it is listed, and an empty one too, so that no file can slip in unseen. */
  private watchFolders(): void {
    const { root, secrets } = this.workspace;
    const folders = new Set(FOLDERS.map((folder) => join(root, folder)));
    for (const folder of folders) {
      this.watch.add(folder);
      if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      for (const entry of readdirSync(folder, { withFileTypes: true }))
        if (entry.isDirectory()) folders.add(join(folder, entry.name));
    }
    for (const folder of [root, secrets.vault.folder]) this.watch.add(folder);
    this.watch.keepOnly(folders.add(root).add(secrets.vault.folder));
  }

  private async readAll(): Promise<void> {
    const { workspace, store } = this;
    if (!this.isClosed) this.watchFolders();
    workspace.secrets.forget();
    const earlier = await readLastGood(store);
    const served = new Map<string, Served>();
    const flows = new Map<string, ServedFlow>();
    const problems = new Map<string, Problem[]>();
    let project: Project | undefined;
    const projectFaults = await problemsOf(PROJECT_FILE, (found) => {
      project = workspace.project(found);
    });
    problems.set(PROJECT_FILE, projectFaults);

    let pausedAt = performance.now();
    for (const path of sourcesOnDisk(workspace.root).list()) {
      if (performance.now() - pausedAt > LONGEST_TURN) pausedAt = await nextTurn().then(() => performance.now());
      let current: Served | ServedFlow | undefined;
      const faults = await problemsOf(path, async (found) => {
        const file = project?.catalog.definitionFile(path);
        if (!project || !file) return;
        await validateFile(file, project, workspace, undefined, found);
        current = await servedFrom(project, file, false);
      });
      problems.set(path, faults);
      const isBroken = [...projectFaults, ...faults].some(isError);
      const chosen = isBroken ? await this.restored(filesOf(earlier, path)) : current;
      if (chosen && isFlow(chosen)) flows.set(chosen.plan.name, chosen);
      else if (chosen && served.get(chosen.plan.name)?.plan.kind !== 'workflow') served.set(chosen.plan.name, chosen);
    }

    const kept: LastGood = {
      project: projectFaults.some(isError) ? earlier.project : project?.file,
      definitions: [...served.values(), ...flows.values()].map(({ files }) => files),
      stale: [...served].filter(([, { isStale }]) => isStale).map(([name, { plan }]) => [name, plan.file]),
      staleFlows: [...flows]
        .filter(([, { isStale }]) => isStale)
        .map(([name, { files }]) => [name, files[0]?.path ?? '']),
    };
    if (JSON.stringify(kept) !== JSON.stringify(earlier)) await writeLastGood(store, kept);
    Object.assign(this, { served, flows, problems });
    this.calls.clear();
    this.emit('changed');
  }

  private async restored(files: SourceFile[] | undefined): Promise<Served | ServedFlow | undefined> {
    if (!files?.[0]) return undefined;
    return servedFrom(this.workspace.project(new Problems(), recordedSources(files)), files[0], true);
  }
}

async function servedFrom(
  project: Project,
  file: SourceFile,
  isStale: boolean,
): Promise<Served | ServedFlow | undefined> {
  const definition = project.catalog.load(file, new Problems());
  if (definition?.kind === 'flow') {
    const { readFlow } = await import('../../flow/definition/read-flow.ts');
    return {
      plan: readFlow(project, definition, new Problems()),
      files: project.file ? [file, project.file] : [file],
      isStale,
    };
  }
  if (definition?.kind !== 'workflow' && definition?.kind !== 'task') return undefined;
  const { plan, reader } = compile(project, definition, new Problems());
  return { plan, files: [...new Set([file, ...reader.files])], isStale };
}

/** A fault that has no position, such as bytes that are not text, is put at the top of the file. */
export async function problemsOf(file: string, check: (problems: Problems) => unknown): Promise<Problem[]> {
  const problems = new Problems();
  try {
    await check(problems);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    if (error instanceof DefinitionError) return problems.list();
    return [{ severity: 'error', at: { file, line: 1, column: 1 }, cause: error.problem, fix: error.fix ?? '' }];
  }
  return problems.list();
}
