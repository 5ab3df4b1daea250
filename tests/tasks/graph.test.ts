import { expect, test } from 'vitest';
import { workflow } from './support.ts';

const NESTED = `
  tasks:
    end: {command: "true", disabled: true, description: "<script>"}
    each: {after: [end], for_each: {items: [a], as: item, tasks: {inner: {worklet: {tasks: {leaf: {timer: 1s}}}}}}}
    last: {after: {each: always, end: "$end.ErrorMsg <> '\\"]<b>&'", start: always}, join: any, timer: 1s}`;

test('Mermaid shows nesting, conditions and joins, with text kept as text', async () => {
  const { stdout } = await workflow(NESTED).millrace('graph', 'w');
  expect(stdout).toMatch(/^flowchart LR\n/);
  expect(stdout).toContain('t1["end<br>command · disabled"]');
  expect(stdout).toMatch(/subgraph t2 \["each · for_each"\].*subgraph t2_1 .*t2_1_1\["leaf<br>timer"\]\s+end\s+end/s);
  expect(stdout).toContain('t3{{"last<br>timer · join#58; any"}}');
  expect(stdout).toContain(`t1 -.->|"$end.ErrorMsg #60;#62; '#34;#93;#60;b#62;#38;'"| t3`);
  expect(stdout).toContain('t0 -.->|"always"| t3');
});

test('SVG holds every task, and no markup of the user', async () => {
  const home = workflow(NESTED);
  await home.millrace('graph', 'w', '--out', 'pictures/w.svg');
  const svg = home.read('pictures/w.svg');
  const titles = Array.from(svg.matchAll(/class="title"[^>]*>([^<]*)/g), ([, title]) => title);
  expect(titles).toEqual(['start', 'end', 'each', 'inner', 'leaf', 'last']);
  expect(svg).not.toMatch(/<script|<b>|NaN/);
  expect((await home.millrace('graph', 'w', '--format', 'svg')).stdout).toBe(svg);
  expect((await home.millrace('graph', 'w', '--out', 'w.png')).code).toBe(2);
});

test('1,000 tasks are drawn', async () => {
  const tasks = Array.from({ length: 1000 }, (_, n) => `  t${n}: {timer: 1s, after: [${n ? `t${n - 1}` : ''}]}`);
  const { stdout } = await workflow(`tasks:\n${tasks.join('\n')}`).millrace('graph', 'w', '--format', 'svg');
  expect(stdout.match(/class="task"/g)).toHaveLength(1000);
});
