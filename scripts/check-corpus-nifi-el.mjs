// Checks the expression language against cases recorded from NiFi's own evaluator.
// Usage, after a build: node scripts/check-corpus-nifi-el.mjs <folder that holds el-cases.jsonl>
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tsImport } from 'tsx/esm/api';

const { compileProperty } = await tsImport('../src/language/nifi/index.ts', import.meta.url);

function outcome({ expression, attributes, timezone = 'UTC' }) {
  const host = { timeZone: timezone, environment: () => undefined, random: Math.random, now: Date.now };
  try {
    return { expected: compileProperty(expression, host).evaluate(new Map(Object.entries(attributes))) };
  } catch (error) {
    // Only a Failure is a refusal. Anything else is a fault of ours.
    return { error: 'problem' in error, message: error.message };
  }
}

const lines = readFileSync(join(process.argv[2], 'el-cases.jsonl'), 'utf8').trim().split('\n');
let passed = 0;
for (const known of lines.map((line) => JSON.parse(line))) {
  const found = outcome(known);
  if (known.error ? found.error : found.expected === known.expected) passed++;
  else console.log(`${JSON.stringify(known)}\n  gave ${found.message ?? JSON.stringify(found.expected)}`);
}
console.log(`${passed} of ${lines.length} cases pass.`);
process.exitCode = passed === lines.length ? 0 : 1;
