// Starts the program from V8's code cache, which Node 20 cannot do by itself, and loads its other chunks on demand.
// V8 ignores a cache that another version of it made.
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { runInThisContext, Script } = require('node:vm');

const filename = join(__dirname, '../dist/millrace.cjs');
const cacheFile = `${filename}.cache`;

const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
const packed = script.runInThisContext();
const requirePackage = createRequire(filename);
const loaded = new Map();

function requireChunk(name) {
  if (!name.startsWith('./')) return requirePackage(name);
  if (!loaded.has(name)) {
    const path = `${__dirname}/../dist/chunks/${name}`;
    const chunk = { exports: {} };
    (packed[name] ?? runInThisContext(readFileSync(path, 'utf8'), path))(requireChunk, chunk, filename);
    // No export is assigned again, and plain properties are much faster to read than getters.
    loaded.set(name, { __esModule: true, ...chunk.exports });
  }
  return loaded.get(name);
}

/** Runs one of the build's entries, and gives its exports. */
const load = (entry) => requireChunk(`./${entry}.js`);

module.exports = { load, script, cacheFile };
