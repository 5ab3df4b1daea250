// Calls that fail half-way, made from inside, as the real faults take half a minute to come about.
import { expect, onTestFinished, test, vi } from 'vitest';
import { Overloaded } from '../../src/common/failure.ts';
import { startRun } from '../../src/runtime/runs.ts';
import { applyChanges } from '../../src/runtime/temporal/changes.ts';
import { Mirrors } from '../../src/runtime/temporal/mirrors.ts';
import { Workspace } from '../../src/runtime/workspace.ts';
import { change } from '../store/records.ts';
import { serve } from '../support/server.ts';
import { clustered, GATED, soon } from './support.ts';

async function joined() {
  const folder = clustered({ 'wf.yaml': `workflow: wf\ntasks: {a: {command: "${GATED}"}}` });
  for (const [name, value] of Object.entries(folder.variables)) vi.stubEnv(name, value);
  const workspace = new Workspace({ project: folder.root });
  onTestFinished(() => workspace.close().finally(vi.unstubAllEnvs));
  const start = (id, handsOver = false) =>
    startRun(workspace, { target: { name: 'wf' }, params: [] }, { observer: {}, interruptions: {}, handsOver }, id);
  return { folder, workspace, start, cluster: await workspace.cluster() };
}

test("when Temporal's reply is lost, a run that has begun goes on, and one that has not never will", async () => {
  const { folder, cluster, start } = await joined();
  const keepGoing = cluster.keepGoing.bind(cluster);
  const loseReply = (meanwhile) =>
    vi.spyOn(cluster, 'keepGoing').mockImplementationOnce(async (hold) => {
      await keepGoing(hold);
      await meanwhile?.();
      throw new Overloaded('No reply came.');
    });
  loseReply();
  await expect(start('unbegun')).rejects.toThrow('No reply came.');
  loseReply(async () => {
    await folder.worker('one');
    await soon(() => folder.has('began'));
    setTimeout(() => folder.write('go', ''), 200);
  });
  expect(await start('begun')).toMatchObject({ status: 'SUCCEEDED', tasks: { a: { attempts: 1 } } });
  expect(folder.lines('began')).toEqual(['one']);
});

test('changes that are tried again warn of a missing label once', async () => {
  const { workspace, cluster, start } = await joined();
  await start('a', true);
  const { hold } = await cluster.holds.find('a');
  const labelled = [{ path: 'a', attempt: 1, label: 'plant' }];
  const changes = { commit: change('a', { hold, sequence: 1 }), acquired: [], released: [], cancelled: [], labelled };
  const apply = () => applyChanges(cluster, new Mirrors(workspace, cluster), changes);
  vi.spyOn(cluster.holds, 'commit').mockRejectedValueOnce(new Overloaded('The store is away.'));
  await expect(apply()).rejects.toThrow('away');
  await apply();
  expect(await cluster.store.readLogs('a', {})).toMatchObject([{ text: expect.stringContaining('"plant"') }]);
});

test('a server takes up a run that Temporal has lost and nobody follows', async () => {
  const { folder, cluster, start } = await joined();
  await start('a', true);
  const { hold } = await cluster.holds.find('a');
  // As when it has had its turn, so that no worker looks for it.
  await cluster.holds.front([{ resource: 'workflow:wf', size: 1 }], 'a');
  const workflow = cluster.client.workflow.getHandle(cluster.workflowId({ run: 'a', hold }));
  await workflow.terminate();
  await serve(folder);
  await soon(async () => (await workflow.describe()).status.name === 'RUNNING');
  expect(await cluster.holds.underWay()).toEqual([{ run: 'a', hold }]);
});
