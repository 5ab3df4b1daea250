// Runs the usual commands on a small project. Chunks that the same commands load go into one pack, and a second round
// leaves in each pack what V8 compiled for them. A chunk that none loads stays a file of its own.
const { once } = require('node:events');
const { appendFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { setImmediate } = require('node:timers/promises');
const { chunks, index, load, packs, standIns } = require('../../bin/launch.cjs');

const dist = join(__dirname, '../../dist');
const chunkFile = (name) => join(dist, 'chunks', `${name}.js`);
const packFile = (number) => join(dist, 'packs', `${number}.bin`);

function commandsIn(folder) {
  // No server listens in the folder, so this goes only as far as connecting.
  const postgres = `postgres://nobody@${encodeURIComponent(folder)}/none`;
  return [
    ['run', 'workflows/commands.yaml'],
    ['validate', 'commands'],
    ['run', 'expressions'],
    ['run', 'tables'],
    ['run', 'session'],
    ['run', 'files'],
    ['copy', postgres, postgres],
  ];
}

/** Gives the names of the chunks that each command loaded. */
async function runCommands() {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-build-'));
  cpSync(join(__dirname, 'project'), folder, { recursive: true });
  process.chdir(folder);
  const loaded = [];
  for (const command of commandsIn(folder)) {
    // The process is about to exit only once, unless it is given more to do.
    await setImmediate();
    chunks.clear();
    standIns.clear();
    process.argv.splice(2, Infinity, ...command);
    load('main');
    await once(process, 'beforeExit');
    loaded.push([...chunks.keys()]);
  }
  process.chdir(dist);
  rmSync(folder, { recursive: true });
  return loaded;
}

function writePacks(loaded) {
  const groups = new Map();
  for (const name of new Set(loaded.flat())) {
    const users = loaded.map((names) => names.includes(name)).join();
    groups.set(users, [...(groups.get(users) ?? []), name]);
  }
  mkdirSync(join(dist, 'packs'));
  for (const [number, names] of [...groups.values()].entries()) {
    const source = `({${names.map((name) => `"${name}": ${readFileSync(chunkFile(name), 'utf8')},\n`).join('')}})`;
    writeFileSync(packFile(number), source);
    index.sourceBytes[number] = Buffer.byteLength(source);
    for (const name of names) index.packOf[name] = number;
  }
  writeFileSync(join(dist, 'packs.json'), JSON.stringify(index));
  for (const name of Object.keys(index.packOf)) rmSync(chunkFile(name));
}

async function warmUp() {
  // A flow's command ends its process.
  process.exit = () => {};
  writePacks(await runCommands());
  await runCommands();
  packs.forEach(({ script }, number) => {
    appendFileSync(packFile(number), script.createCachedData());
  });
}

void warmUp();
