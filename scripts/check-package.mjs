// Installs the package in an empty folder, as a user would, and tries it with the Node and npm that are on PATH.
// Each argument is a tarball or a git URL. With none, it tries a fresh `npm pack` and this repository's last commit.
// It needs the npm registry and Chromium, and takes minutes where the SQLite driver has to be compiled.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const repository = join(import.meta.dirname, '..');

function run(cwd, program, ...args) {
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  assert.equal(status, 0, `${program} ${args.join(' ')} failed: ${error ?? stdout + stderr}`);
  return stdout + stderr;
}

function megabytesIn(folder) {
  const sizes = readdirSync(folder, { recursive: true }).map((name) => lstatSync(join(folder, name)));
  return (sizes.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0) / 1e6).toFixed(1);
}

function install(folder, source) {
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ private: true, allowScripts: { 'better-sqlite3': true } }),
  );
  writeFileSync(join(folder, '.npmrc'), 'allow-git=root\n');
  const said = run(folder, 'npm', 'install', '--no-audit', '--no-fund', source);
  console.log(said.trim().replace(/^/gm, '  '));
  assert.doesNotMatch(said, /EBADENGINE/);
  assert.ok(!existsSync(join(folder, 'node_modules/@temporalio')), "Temporal's SDK came with it.");
  const [all, own] = ['node_modules', 'node_modules/millrace'].map((name) => megabytesIn(join(folder, name)));
  console.log(`  It takes ${all} MB, of which ${own} MB are Millrace's own.`);
}

async function tryServer(project, millrace) {
  const server = spawn(millrace, ['serve', '--port', '0'], { cwd: project });
  let said = '';
  const link = new Promise((found, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (text) => {
        said += text;
        if (/code=\S+\s/.test(said)) found(/http\S+code=\S+/.exec(said)[0]);
      });
    }
    server.on('exit', () => reject(new Error(`The server ended: ${said}`)));
  });
  let browser;
  try {
    const url = await link;
    browser = await chromium.launch({ executablePath: run('.', 'which', 'chromium').trim() });
    const page = await browser.newPage();
    page.setDefaultTimeout(90_000);
    await page.goto(url);
    await page.getByRole('navigation', { name: 'Main' }).waitFor();
    await page.goto(`${new URL(url).origin}/#/design/workflows/payments.yaml`);
    await page.locator('.react-flow__node', { hasText: 'enough' }).click();
    await page.getByText('The fewest rows that will do.').waitFor();
    await page.getByRole('link', { name: 'Run…' }).click();
    for (const name of ['Run', 'Start']) await page.getByRole('button', { name, exact: true }).click();
    for (let status = 'STARTED', tries = 0; status !== 'SUCCEEDED'; tries++) {
      assert.ok(tries < 90 && status !== 'FAILED', `The server's run is ${status}.`);
      await page.waitForTimeout(1000);
      status = JSON.parse(run(project, millrace, 'runs', '--json'))[0]?.status;
    }
  } finally {
    await browser?.close();
    if (server.kill()) await once(server, 'exit');
  }
}

async function check(source, folder) {
  console.log(`${source}, on Node ${run('.', 'node', '--version').trim()}, as the user ${process.getuid?.()}:`);
  install(folder, source);
  const [installed, millrace] = ['millrace', '.bin/millrace'].map((name) => join(folder, 'node_modules', name));
  const copyOf = (name) => {
    cpSync(join(installed, 'examples', name), join(folder, name), { recursive: true });
    return join(folder, name);
  };

  assert.match(run(installed, 'npm', 'run', 'demo'), /sales SUCCEEDED/);
  const retail = copyOf('retail');
  for (const args of [['run', 'seed'], ['run', 'daily'], ['test']]) run(retail, millrace, ...args);
  assert.equal(readdirSync(join(retail, 'outbox')).length, 1);
  console.log('  The demo, the retail example and its test work.');

  const plugIn = copyOf('plug-in');
  const program = `import { openProject } from 'millrace';
    const project = await openProject();
    console.log(JSON.stringify(await project.validate()), await project.query('calendar', 'SELECT count(*) AS days FROM days'));
    await project.close();`;
  assert.match(run(plugIn, 'node', '--input-type=module', '--eval', program), /^\[\] .*days: 365/);
  await tryServer(plugIn, millrace);
  console.log('  The library, the plug-in, the server and the web app work.');
}

const scratch = mkdtempSync(join(tmpdir(), 'millrace-package-'));
try {
  const sources = process.argv.slice(2).map((source) => (existsSync(source) ? resolve(source) : source));
  if (sources.length === 0) {
    run(repository, 'npm', 'pack', '--pack-destination', scratch);
    sources.push(join(scratch, readdirSync(scratch)[0]), `git+${pathToFileURL(repository)}`);
  }
  for (const [index, source] of sources.entries()) {
    const folder = join(scratch, String(index));
    mkdirSync(folder);
    await check(source, folder);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
