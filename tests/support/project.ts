import { spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { attachedCluster, onCluster } from './cluster.ts';
import { endHostsIn } from './processes.ts';

export const repository = join(import.meta.dirname, '../..');

/** Lets a test indent a file's text along with its code. */
export function dedent(text) {
  if (typeof text !== 'string' || !text.startsWith('\n')) return text;
  const indent = text.match(/^\n+( *)/)[1];
  return `${text.replaceAll(`\n${indent}`, '\n').trim()}\n`;
}

/** A scratch folder with these files, and the built program to run in it. It is removed when the test ends. */
export function project(files = {}, { hasWorkers = onCluster } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'millrace-test-')));
  const children = new Set();
  let hasServed = false;
  onTestFinished(() => {
    for (const child of children) child.kill('SIGKILL');
    if (hasServed) endHostsIn(root);
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });

  const path = (name) => join(root, name);
  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), dedent(content));
  }
  for (const [name, content] of Object.entries(files)) write(name, content);

  const cluster = hasWorkers ? attachedCluster(launch) : undefined;
  const start = (args, options = {}) =>
    launch(args, { ...options, env: { ...cluster?.(args, options.env), ...options.env } });

  function launch(args, { env = {}, cwd = '.', program = 'millrace', through = [] } = {}) {
    const [command, ...rest] = [...through, process.execPath, join(repository, `bin/${program}.cjs`), ...args];
    const child = spawn(command, rest, {
      cwd: path(cwd),
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    children.add(child);
    hasServed ||= args[0] === 'serve' || program === 'pmcmd';
    let stdout = '';
    let stderr = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      stdout += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr += text;
    });
    const ended = new Promise((resolve) => {
      child.on('close', (code) => {
        children.delete(child);
        resolve({ code, stdout, stderr, output: stdout + stderr, json: () => JSON.parse(stdout) });
      });
    });
    return { child, ended, output: () => stdout + stderr };
  }

  return {
    root,
    path,
    write,
    read: (name) => readFileSync(path(name), 'utf8'),
    has: (name) => existsSync(path(name)),
    start,
    cluster: () => cluster?.([]),
    millrace: (...args) => start(args).ended,
  };
}

export function example(name) {
  const copy = project();
  cpSync(join(repository, 'examples', name), copy.root, { recursive: true });
  return copy;
}
