import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { dedent, project } from '../support/project.ts';

/** A project whose workflow `w` has the one session `s`, of the mapping `m`. `body` is the mapping below its name. */
export function mappingProject(body, files = {}, session = '{mapping: m}') {
  const made = project({
    'millrace.yaml': 'connections: {db: "sqlite:test.db"}\n',
    'mappings/m.yaml': `mapping: m\n${dedent(body)}`,
    'workflows/w.yaml': `workflow: w\ntasks:\n  s:\n    session: ${session}\n`,
    ...files,
  });
  async function attempt(...args) {
    const result = await made.millrace('run', 'w', '--json', ...args);
    expect(result.code, result.output).not.toBe(2);
    const run = result.json();
    return { ...run.tasks.s, run };
  }
  return {
    ...made,
    attempt,
    async run(...args) {
      const task = await attempt(...args);
      expect(task.error ?? task.status).toBe('SUCCEEDED');
      return task;
    },
    lines: (name) => made.read(name).split('\n').slice(0, -1),
    rejects: () =>
      made
        .read(`rejects/${readdirSync(made.path('rejects')).at(-1)}`)
        .split('\n')
        .slice(1, -1),
    async query(sql, connection = 'db') {
      const result = await made.millrace('query', connection, sql, '--json');
      expect(result.code, result.output).toBe(0);
      return result.json().map((row) => Object.values(row).join('|'));
    },
  };
}

export const csv = (...lines) => `${lines.join('\n')}\n`;

/** Runs several cases as one mapping, as each run costs a process. A case's last step is written to its own file. */
export async function outputsOf(sources, cases, head = '') {
  const steps = Object.keys(sources).map((name) => `${name}: {source: {file: ${name}.csv}}`);
  for (const [name, step] of Object.entries(cases)) {
    steps.push(`${name}: ${step}`);
    if (!name.startsWith('_')) steps.push(`${name}_out: {from: ${name}, target: {file: out/${name}.csv}}`);
  }
  const files = Object.fromEntries(Object.entries(sources).map(([name, text]) => [`${name}.csv`, text]));
  const made = mappingProject(`${head}steps:\n${steps.map((step) => `  ${step}\n`).join('')}`, files);
  const task = await made.run();
  const names = Object.keys(cases).filter((name) => !name.startsWith('_'));
  return {
    made,
    task,
    outputs: Object.fromEntries(names.map((name) => [name, made.lines(`out/${name}.csv`).join(' ')])),
  };
}
