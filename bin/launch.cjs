// Loads the program's chunks, each when one of its exports is first read. Those that usual commands need lie in packs
// with V8's code cache, which Node 20 cannot keep by itself. V8 ignores a cache that another version of it made.
const { readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { runInThisContext, Script } = require('node:vm');

const dist = join(__dirname, '../dist');
const indexFile = join(dist, 'packs.json');
const requirePackage = createRequire(indexFile);

/** `packOf` numbers each packed chunk's pack. A pack's file holds its source, `sourceBytes` long, and then its cache. */
const index = JSON.parse(readFileSync(indexFile, 'utf8'));
const packs = [];
const chunks = new Map();
const standIns = new Map();

function openPack(number) {
  const filename = `${dist}/packs/${number}.bin`;
  const bytes = readFileSync(filename);
  const end = index.sourceBytes[number];
  const cachedData = bytes.length > end ? bytes.subarray(end) : undefined;
  const script = new Script(bytes.toString('utf8', 0, end), { filename, cachedData });
  return { script, members: script.runInThisContext() };
}

function codeOf(name) {
  const number = index.packOf[name];
  if (number === undefined) {
    const path = `${dist}/chunks/${name}.js`;
    return runInThisContext(readFileSync(path, 'utf8'), path);
  }
  packs[number] ??= openPack(number);
  return packs[number].members[name];
}

/** Stands for the exports of a chunk that has not run. It steps aside at the first read, as a proxy is slow. */
function standIn(name) {
  const get = (_, key, reader) => Object.setPrototypeOf(reader, load(name))[key];
  return Object.create(new Proxy({}, { get }));
}

function requireLazily(path) {
  if (path[0] !== '.') return requirePackage(path);
  const name = path.slice(2);
  if (chunks.has(name)) return chunks.get(name);
  if (!standIns.has(name)) standIns.set(name, standIn(name));
  return standIns.get(name);
}

/** Runs a chunk or one of the build's entries, and gives its exports. */
function load(name) {
  if (!chunks.has(name)) chunks.set(name, codeOf(name)(requireLazily, load, indexFile));
  return chunks.get(name);
}

module.exports = { load, chunks, standIns, index, packs };
