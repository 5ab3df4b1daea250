// The commands that can address a server, as calls to its API.
import type { Command } from 'commander';
import { BadCall } from '../common/failure.ts';
import type { Answer } from '../server/routes/list.ts';
import type { RunDocument } from '../workflow/document.ts';
import { ApiClient, at } from './api-client.ts';
import { printRuns, ROWS_BY_DEFAULT } from './history.ts';
import { printInventory } from './inspecting.ts';
import { print, printAll, printJson, table, write } from './output.ts';
import { type RunOptions, splitParam } from './running.ts';
import { withInterruptions } from './signals.ts';
import { aftermath, verdict } from './views/run-view.ts';

type Options = RunOptions & {
  server: string;
  limit?: number;
  follow?: boolean;
  corrected?: boolean;
  reset?: boolean;
  to?: string;
};

class Remote {
  private readonly api: ApiClient;

  constructor(private readonly options: Options) {
    this.api = new ApiClient(options.server, process.env.MILLRACE_TOKEN);
  }

  async run(workflow: string): Promise<void> {
    const { task, from, paramFile, dryRun, watch } = this.options;
    if (watch) throw new BadCall('--watch does not apply to a server, which runs its flows by itself.');
    const call = { params: this.params, task, from, paramFile, for: this.options.for };
    if (!dryRun) return this.follow((await this.api.call<'startRun'>('POST', at`workflows/${workflow}/runs`, call)).id);
    const plan = await this.api.call<'planRun'>('POST', at`workflows/${workflow}/dry-run`, call);
    const values = plan.values.map(({ name, value, origin }) => [name, JSON.stringify(value) ?? '', origin]);
    this.show(plan, [...plan.tasks.map(({ path, kind }) => [path, kind]), ...values]);
  }

  async resume(id: string): Promise<void> {
    await this.follow(
      (await this.api.call<'resumeRun'>('POST', at`runs/${id}/resume`, { corrected: this.options.corrected })).id,
    );
  }

  async backfill(workflow: string): Promise<void> {
    const { from, to } = this.options;
    const { runs } = await this.api.call<'backfill'>('POST', at`workflows/${workflow}/backfill`, {
      from,
      to,
      params: this.params,
    });
    this.show(
      runs,
      runs.map(({ id, scheduledFor }) => [id, scheduledFor]),
    );
  }

  async runs(workflow?: string): Promise<void> {
    const { json, limit = json ? Number.POSITIVE_INFINITY : ROWS_BY_DEFAULT } = this.options;
    const documents: RunDocument[] = [];
    for (let page: string | undefined = ''; page !== undefined && documents.length < limit; ) {
      const filter =
        at`limit=${Math.min(limit - documents.length, 1000)}` + (workflow ? at`&workflow=${workflow}` : '');
      const { runs, next }: Answer<'listRuns'> = await this.api.call<'listRuns'>('GET', `runs?${filter}${page}`);
      for (const { id } of runs) documents.push(await this.api.call<'getRun'>('GET', at`runs/${id}`));
      page = next === null ? undefined : at`&cursor=${next}`;
    }
    if (json) printJson(documents);
    else printRuns(documents);
  }

  async logs(id: string, task?: string): Promise<void> {
    await printAll(await this.log(id, this.options.follow === true, task));
  }

  stop = (id: string): Promise<void> => this.halt(id, 'stop');
  abort = (id: string): Promise<void> => this.halt(id, 'abort');

  async raise(id: string, event: string): Promise<void> {
    await this.api.call('POST', at`runs/${id}/events/${event}`);
    print(`Raised "${event}".`);
  }

  async list(): Promise<void> {
    const { definitions } = await this.api.call<'listDefinitions'>('GET', 'definitions');
    if (this.options.json) printJson(definitions);
    else printInventory(definitions);
  }

  async variables(workflow: string, names: string[]): Promise<void> {
    const path = at`workflows/${workflow}/variables`;
    const saved = Object.entries(await this.api.call<'getSavedVariables'>('GET', path));
    const chosen = saved.filter(([name]) => names.length === 0 || names.some((each) => each.toLowerCase() === name));
    for (const [name] of this.options.reset ? chosen : []) await this.api.call('DELETE', path + at`?variable=${name}`);
    this.show(
      Object.fromEntries(chosen),
      chosen.map(([name, value]) => [name, String(value ?? 'NULL')]),
    );
  }

  private get params(): Record<string, string> {
    return Object.fromEntries((this.options.param ?? []).map(splitParam));
  }

  private show(document: unknown, rows: string[][]): void {
    if (this.options.json) printJson(document);
    else print(...(rows.length > 0 ? table(rows) : ['There are none.']));
  }

  private async halt(id: string, verb: string): Promise<void> {
    print(verdict(await this.api.call<'stopRun'>('POST', at`runs/${id}/${verb}`)));
  }

  private async follow(id: string): Promise<void> {
    const { json, server } = this.options;
    const stream = json ? process.stderr : process.stdout;
    write(stream, `Following the run ${id} on ${server}\n`);
    await withInterruptions(async (signals) => {
      for (const [verb, signal] of Object.entries(signals)) {
        signal.addEventListener('abort', () => this.api.call('POST', at`runs/${id}/${verb}`).catch(() => undefined));
      }
      for await (const text of await this.log(id, true)) write(stream, text);
    });
    const run = await this.api.call<'getRun'>('GET', at`runs/${id}`);
    write(stream, `${[verdict(run), ...aftermath(run, ` --server ${server}`)].join('\n')}\n`);
    if (json) printJson(run);
    if (run.status !== 'SUCCEEDED') process.exitCode = 1;
  }

  private async log(id: string, follow: boolean, task?: string): Promise<AsyncIterable<string>> {
    const reply = await this.api.send(
      'GET',
      at`runs/${id}/log.txt?follow=${String(follow)}` + (task ? at`&task=${task}` : ''),
    );
    return reply.setEncoding('utf8');
  }
}

export function callServer(command: Command): Promise<void> {
  const remote = new Remote(command.opts<Options>());
  return Reflect.apply(Reflect.get(remote, command.name()), remote, command.processedArgs);
}
