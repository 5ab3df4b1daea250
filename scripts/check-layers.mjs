// Fails when a folder of src/ imports from one that is not below it, or when a pure layer can reach I/O or a clock.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const layers = [
  ['cli'],
  ['server'],
  ['import', 'library', 'testing'],
  ['runtime'],
  ['tasks'],
  ['workflow'],
  ['flow'],
  ['mapping'],
  ['replicate'],
  ['connectors'],
  ['definition'],
  ['language'],
  ['store'],
  ['common'],
];
const pureLayers = ['workflow', 'language', 'common'];
const purePackages = /^(zod|re2js|fflate|character-entities-html4|fastest-levenshtein|@noble\/.*)$/;

const layerOf = (file) => file.split(sep)[1];
const depthOf = (file) => layers.findIndex((layer) => layer.includes(layerOf(file)));

function importsOf(file) {
  const statements = /^(?:import|export) (type )?(?:[^;'=]*? from )?'([^']+)';|\bimport\('([^']+)'\)/gm;
  return Array.from(readFileSync(file, 'utf8').matchAll(statements), ([, typesOnly, fixed, dynamic]) => {
    const specifier = fixed ?? dynamic;
    return { specifier, typesOnly, target: specifier.startsWith('.') ? join(dirname(file), specifier) : undefined };
  });
}

const faults = [];
const files = readdirSync('src', { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => join('src', name));

for (const file of files) {
  if (depthOf(file) < 0) faults.push(`${file}: ${layerOf(file)} is not a listed layer`);
  for (const { target } of importsOf(file)) {
    if (!target?.startsWith(`src${sep}`) || layerOf(target) === layerOf(file) || depthOf(target) > depthOf(file))
      continue;
    faults.push(`${file}: imports ${target}, but ${layerOf(target)} is not below ${layerOf(file)}`);
  }
}

const mustBePure = new Set(files.filter((file) => pureLayers.includes(layerOf(file))));
for (const file of mustBePure) {
  if (/\bDate\.now\(|new Date\(\)|Math\.random|\bprocess\.\w/.test(readFileSync(file, 'utf8'))) {
    faults.push(`${file}: a pure layer uses it, so it must be handed the clock and the environment`);
  }
  for (const { specifier, target } of importsOf(file).filter(({ typesOnly }) => !typesOnly)) {
    if (target && existsSync(target)) mustBePure.add(target);
    else if (!target && !purePackages.test(specifier))
      faults.push(`${file}: a pure layer uses it, and it imports ${specifier}`);
  }
}

console.log(faults.join('\n') || 'The layers hold.');
process.exitCode = faults.length > 0 ? 1 : 0;
