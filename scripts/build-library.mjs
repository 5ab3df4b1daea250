// Writes what `import 'millrace'` finds: two small entries into the program's chunks, and their types.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
const folderOf = (name) => dirname(require.resolve(`${name}/package.json`));

const PUBLIC = ['library/index', 'library/plugin-types', 'library/project-types', 'common/failure'];

function writeTypes() {
  const compiler = join(folderOf('typescript'), require('typescript/package.json').bin.tsc);
  const flags =
    '--ignoreConfig --noCheck --noResolve --declaration --emitDeclarationOnly --rootDir src --outDir dist/types';
  const sources = PUBLIC.map((name) => `src/${name}.ts`);
  execFileSync(process.execPath, [compiler, ...flags.split(' '), ...sources], { stdio: 'inherit' });
  for (const path of PUBLIC.map((name) => `dist/types/${name}.d.ts`)) {
    writeFileSync(
      path,
      readFileSync(path, 'utf8').replaceAll("'zod'", "'../zod/classic/external.js'").replaceAll(".ts'", ".js'"),
    );
  }
  // Zod is bundled and not installed, so its types come along too.
  mkdirSync('dist/types/zod');
  for (const part of ['classic', 'core', 'locales']) {
    const filter = (path) => path.endsWith('.d.ts') || statSync(path).isDirectory();
    cpSync(join(folderOf('zod'), 'v4', part), `dist/types/zod/${part}`, { recursive: true, filter });
  }
}

export function writeLibraryEntry() {
  writeFileSync('dist/library.cjs', "module.exports = require('#launch').load('library');\n");
  const names = Object.keys(require('../dist/library.cjs'));
  writeFileSync(
    'dist/library.mjs',
    `import library from './library.cjs';\nexport const { ${names.join(', ')} } = library;\n`,
  );
  writeTypes();
}
