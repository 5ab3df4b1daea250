// Drives the state machine with a pretend clock and pretend work, so that nothing sleeps or spawns.
// For the cluster's host, each step is made by a machine restored from a snapshot, and work reads a mirror of the states.

import { loadCall } from '../../src/runtime/load.ts';
import { factsOf } from '../../src/runtime/runs.ts';
import { packPlan, unpackPlan } from '../../src/runtime/temporal/packed-plan.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { runDocument } from '../../src/workflow/document.ts';
import { Machine } from '../../src/workflow/machine.ts';
import { onCluster } from './cluster.ts';
import { dedent, project } from './project.ts';

export const START_TIME = Date.parse('2030-03-10T12:00:00Z');

export class Simulation {
  now = START_TIME;
  working = new Set();
  cancelled = new Map();
  alarms = new Map();
  started = [];
  logs = [];
  /** What the store holds: each state as it was when it was last reported changed. */
  stored = new Map();
  finished;

  constructor(workspace, loaded, saved = {}) {
    Object.assign(this, { workspace, loaded, plan: onCluster ? unpackPlan(packPlan(loaded.plan)) : loaded.plan });
    this.machine = this.build([]);
    this.mirror = onCluster && this.build([], loaded.plan);
    this.send({ type: 'start', saved });
  }

  build(states, plan = this.plan) {
    const { loaded, workspace } = this;
    return new Machine(plan, factsOf(loaded, workspace, 'run1'), states, workspace.ports);
  }

  send(event) {
    const { changed, commands } = this.machine.step({ at: this.now, ...event });
    const written = this.machine.toStore(changed);
    for (const state of written) this.stored.set(state.path, JSON.stringify(state));
    for (const command of commands) this.obey(command);
    if (!onCluster) return this;
    this.mirror.mirror(JSON.parse(JSON.stringify(written)), this.now);
    return this.carryOver();
  }

  obey(command) {
    const { type, path } = command;
    if (type === 'work') {
      if (this.working.has(path)) throw new Error(`${path} was started beside itself`);
      this.working.add(path);
      this.started.push(path);
    } else if (type === 'cancel') this.cancelled.set(path, command.kill ? 'kill' : 'ask');
    else if (type === 'alarm' && command.at === undefined) this.alarms.delete(path);
    else if (type === 'alarm') this.alarms.set(path, command.at);
    else if (type === 'log') this.logs.push(command.text);
    else if (type === 'finish') this.finished = command;
  }

  end(path, event) {
    if (!this.working.delete(path)) throw new Error(`${path} is not running; these are: ${[...this.working]}`);
    this.cancelled.delete(path);
    return this.send({ path, ...event });
  }

  succeed(path, { outputs = {}, ...rows } = {}) {
    const typed = Object.entries(outputs).map(([name, text]) => [name, { type: 'untyped', text }]);
    return this.end(path, { type: 'succeeded', result: { outputs: typed, ...rows } });
  }

  fail(path, error = 'It broke.', errorCode = undefined) {
    return this.end(path, { type: 'failed', error, errorCode });
  }

  task(path) {
    return (this.mirror || this.machine).task(path);
  }

  /** The text of a command, with its placeholders filled in. */
  command(path) {
    const { plan, scope } = this.task(path);
    return scope.fill({ type: 'untyped', text: firstText(plan.options) }).text;
  }

  /** Ends a task as its command says: "fail", or "ok" followed by any outputs as name=value. */
  act(path) {
    if (this.cancelled.has(path)) return this.fail(path, 'It was cancelled.');
    let words;
    try {
      words = this.command(path).split(' ');
    } catch (error) {
      return this.fail(path, error.message);
    }
    if (words[0] === 'fail') return this.fail(path);
    const outputs = Object.fromEntries(words.filter((word) => word.includes('=')).map((word) => word.split('=')));
    return this.succeed(path, { outputs });
  }

  ring(path) {
    this.now = Math.max(this.now, this.alarms.get(path));
    this.alarms.delete(path);
    return this.send({ type: 'alarm', path });
  }

  get nextAlarm() {
    return [...this.alarms].sort(([, a], [, b]) => a - b)[0];
  }

  pass(milliseconds) {
    const until = this.now + milliseconds;
    while (this.nextAlarm?.[1] <= until) this.ring(this.nextAlarm[0]);
    this.now = until;
    return this;
  }

  /** Goes on until nothing is left to happen. A command "hang" ends only when it is cancelled. */
  settle() {
    const hangs = (path) => !this.cancelled.has(path) && firstText(this.task(path).plan.options) === 'hang';
    while (!this.finished) {
      const ready = [...this.working].filter((path) => !hangs(path));
      const next = ready.find((path) => this.cancelled.has(path)) ?? ready[0];
      if (next !== undefined) this.act(next);
      else if (this.nextAlarm) this.ring(this.nextAlarm[0]);
      else break;
    }
    return this;
  }

  halt(status) {
    return this.send({ type: 'halt', status, reason: 'The operator asked.' });
  }

  /** Forgets all but the store, as a new process would, and goes on. */
  resume() {
    for (const memory of [this.working, this.cancelled, this.alarms]) memory.clear();
    this.finished = undefined;
    this.machine = this.build(Array.from(this.stored.values(), (text) => JSON.parse(text)));
    return this.send({ type: 'resume', retry: true });
  }

  /** Carries the run to a new machine through JSON, as a cluster does when its history grows long. */
  carryOver() {
    const { states, snapshot } = JSON.parse(JSON.stringify(this.machine.snapshot()));
    this.machine = this.build(states);
    this.machine.restore(snapshot);
    return this;
  }

  /** From the store, so that a change that was never reported shows up as a fault. */
  get document() {
    const states = Array.from(this.stored.values(), (text) => JSON.parse(text));
    return runDocument({ id: 'run1', workflow: this.loaded.plan.name, interrupted: false }, states);
  }

  get statuses() {
    const { status, tasks, hooks } = this.document;
    const each = Object.entries({ ...tasks, ...hooks }).map(([path, task]) => [path, task.status]);
    return { run: status, ...Object.fromEntries(each) };
  }
}

function firstText(options) {
  if (options?.parts) return options.parts[0];
  return Object.values(options ?? {})
    .map((each) => (typeof each === 'object' ? firstText(each) : undefined))
    .find((text) => text !== undefined);
}

export function load(root, call = {}) {
  const workspace = new Workspace({ project: root });
  return [workspace, loadCall(workspace, { target: { name: 'wf' }, params: [], ...call })];
}

/** Starts the workflow "wf", whose other keys are `yaml`. */
export function simulate(yaml, { files, params = {}, saved, ...call } = {}) {
  const { root } = project({ 'wf.yaml': `workflow: wf\n${dedent(yaml)}`, ...files });
  return new Simulation(...load(root, { params: Object.entries(params), ...call }), saved);
}

/** A workflow from its tasks, one to a line. */
export function simulateTasks(lines, options) {
  return simulate(`tasks:\n${lines.map((line) => `  ${line}\n`).join('')}`, options);
}
