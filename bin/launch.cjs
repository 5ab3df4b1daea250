// Starts the bundle from V8's code cache, which Node 20 cannot do by itself.
// V8 ignores a cache that another version of it made.
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/millrace.cjs');
const cacheFile = `${filename}.cache`;

function launch() {
  const script = new Script(`(function (require, __filename) {${readFileSync(filename, 'utf8')}\n})`, {
    filename,
    cachedData: existsSync(cacheFile) ? readFileSync(cacheFile) : undefined,
  });
  script.runInThisContext()(createRequire(filename), filename);
  return script;
}

module.exports = { launch, cacheFile };
