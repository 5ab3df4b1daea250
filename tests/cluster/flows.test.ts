import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { eventually } from '../support/processes.ts';
import { project } from '../support/project.ts';
import { machines } from './machines.ts';
import { together } from './support.ts';

/** A folder that every machine sees. */
const sharedFolder = (files = {}) => project({ 'in/.keep': '', ...files }, { hasWorkers: false });

together({
  async 'run, a flow task and the flow commands reach a flow on another machine'() {
    const big = 'é\0'.repeat(2_500_000);
    const machine = machines({
      'flows/save.yaml': `
      flow: save
      runs_on: plant
      parameters: {to: missing}
      processors:
        get: {get_file: {input_directory: in}, routes: {success: put}}
        put: {put_file: {directory: "#{to}", create_missing_directories: false}, routes: {success: end}}`,
      'workflows/w.yaml': `workflow: w\ntasks: {t: {flow: {name: save, with: {to: "'out'"}}}}`,
    });
    const [desk, plant] = [machine(), machine('plant', '--label', 'plant')];
    plant.write('in/a.txt', big);
    const running = desk.begin('run', 'save', '--json');
    await plant.work();
    const run = await running.ended;
    expect([run.code, run.json()]).toMatchObject([
      1,
      { status: 'FAILED', deadLetters: 1, processors: { put: { in: 1 } } },
    ]);

    const [dead, content, trace] = await Promise.all([
      desk.millrace('flow', 'dead', 'save', '--json'),
      desk.millrace('flow', 'content', 'save', 'a.txt'),
      plant.millrace('flow', 'trace', 'save', 'a.txt'),
    ]);
    expect(dead.json()).toMatchObject([{ attributes: { filename: 'a.txt', 'error.processor': 'put' } }]);
    expect(content.stdout === big).toBe(true);
    expect(trace.stdout).toMatch(/get.*\n.*put/s);
    expect((await desk.millrace('flow', 'replay', 'save', 'a.txt')).stdout).toContain('Queued again 1');
    plant.write('out/.keep', '');
    expect((await desk.millrace('run', 'w', '--json')).json()).toMatchObject({ status: 'SUCCEEDED' });
    expect([plant.read('out/a.txt') === big, desk.has('.millrace')]).toEqual([true, false]);
  },

  async "a dead worker's flow goes on elsewhere, and returns for its queued items"() {
    const shared = sharedFolder();
    const machine = machines({
      'flows/move.yaml': `
      flow: move
      processors:
        get: {get_file: {input_directory: ${shared.path('in')}}, routes: {success: put}}
        put: {put_file: {directory: out}, routes: {success: end}}`,
    });
    const [a, b] = [machine('a'), machine('b')];
    const [worker, server] = await Promise.all([a.work(), machine().serve()]);
    const flowIs = (wanted) =>
      eventually(async () => {
        const flow = await server.get('flows/move');
        return Object.entries(wanted).every(([key, value]) => flow[key] === value);
      });
    await server.call('PUT', 'flows/move/processors/put/running', { running: false });
    shared.write('in/first', '1');
    await Promise.all([flowIs({ state: 'running', worker: 'a', queued: 1 }), b.work()]);
    expect((await b.millrace('run', 'move')).stderr).toContain('already running');

    await worker.kill();
    await flowIs({ worker: 'b' });
    await server.call('PUT', 'flows/move/processors/put/running', { running: true });
    shared.write('in/second', '2');
    await eventually(() => b.has('out/second'));
    expect((await b.millrace('flow', 'queues', 'move')).stderr).toContain(
      'The worker a is down. When last seen it had queued items: 1',
    );

    await a.work();
    await flowIs({ worker: 'a', queued: 0 });
    expect([readdirSync(a.path('out')), readdirSync(b.path('out'))]).toEqual([['first'], ['second']]);
    await server.call('PUT', 'flows/move/running', { running: false });
    expect((await server.get('flows')).flows).toMatchObject([{ state: 'stopped', worker: null }]);
  },

  async 'a source reads nothing twice when its flow moves, and after a crash waits to be released'() {
    const shared = sharedFolder({ 'in/first': '1' });
    const machine = machines({
      'flows/list.yaml': `
      flow: list
      runs_on: any
      processors:
        list: {list_file: {input_directory: ${shared.path('in')}}, schedule: 200ms, routes: {success: note}}
        note: {log_message: {log_message: "saw \${filename}"}, routes: {success: end}}`,
    });
    const [desk, a, b] = [machine(), machine('a', '--label', 'any'), machine('b', '--label', 'any')];
    const first = await a.work();
    const watching = desk.begin('run', 'list', '--watch');
    const saw = (name) => eventually(() => watching.output().includes(name));
    await saw('saw first');
    const second = await b.work();
    expect((await first.kill('SIGTERM')).code).toBe(0);
    shared.write('in/second', '2');
    await saw('saw second');

    const child = Number(execFileSync('ps', ['-o', 'pid=', '--ppid', String(second.child.pid)]));
    second.child.kill('SIGSTOP');
    process.kill(child, 'SIGKILL');
    await second.kill();
    await Promise.all([a.work(), saw('It waits for the worker b')]);
    await eventually(async () => (await desk.millrace('flow', 'release', 'list')).code === 0);
    shared.write('in/third', '3');
    await saw('saw third');
    watching.child.kill('SIGINT');
    const { code, output } = await watching.ended;
    expect([code, output.match(/saw first/g)]).toEqual([0, ['saw first']]);
  },
});
