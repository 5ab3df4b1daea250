// Fails when a folder of src/ imports from one that is not below it, or a pure layer reaches for I/O.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const layers = [
  ['cli'],
  ['runtime'],
  ['tasks'],
  ['workflow'],
  ['replicate'],
  ['connectors'],
  ['definition'],
  ['language'],
  ['store'],
  ['common'],
];
const pure = new Set(['workflow', 'language', 'common']);
const purePackages = /^(zod|decimal\.js|re2js|fflate|fastest-levenshtein|@noble\/.*)$/;
const depthOf = (folder) => layers.findIndex((layer) => layer.includes(folder));

function objection(folder, file, specifier, typesOnly) {
  if (!specifier.startsWith('.')) {
    return pure.has(folder) && !purePackages.test(specifier) ? `${folder} does no I/O` : undefined;
  }
  const [target] = relative('src', join(dirname(file), specifier)).split(sep);
  if (target === folder) return undefined;
  if (depthOf(target) <= depthOf(folder)) return `${target} is not below ${folder}`;
  return pure.has(folder) && !pure.has(target) && !typesOnly
    ? `${folder} may take only types from ${target}`
    : undefined;
}

const faults = [];
for (const name of readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'))) {
  const [folder] = name.split(sep);
  const file = join('src', name);
  const text = readFileSync(file, 'utf8');
  if (depthOf(folder) < 0) faults.push(`${file}: ${folder} is not a listed layer`);
  if (pure.has(folder) && /\bDate\.now\(|new Date\(\)|\bprocess\.\w/.test(text)) {
    faults.push(`${file}: ${folder} is handed the clock and the environment`);
  }
  const imports = /^(?:import|export) (type )?(?:[^;'=]*? from )?'([^']+)';|\bimport\('([^']+)'\)/gm;
  for (const [, typesOnly, fixed, dynamic] of text.matchAll(imports)) {
    const reason = objection(folder, file, fixed ?? dynamic, typesOnly);
    if (reason) faults.push(`${file}: imports ${fixed ?? dynamic}, but ${reason}`);
  }
}
console.log(faults.join('\n') || 'The layers hold.');
process.exitCode = faults.length > 0 ? 1 : 0;
