import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BadCall } from '../common/failure.ts';
import { PROJECT_FILE } from '../definition/sources.ts';
import { print } from './output.ts';
import { projectSchema } from './project-schema.ts';

const SCHEMA_FILE = 'millrace.schema.json';

const STARTER: Record<string, string> = {
  [PROJECT_FILE]: `# yaml-language-server: $schema=${SCHEMA_FILE}
connections:
  files: file:data/
  # Or, with PG_PASSWORD in .env: "postgres://me:{secret:PG_PASSWORD}@localhost/warehouse"
  warehouse: sqlite:warehouse.db
`,
  'workflows/hello.yaml': `# yaml-language-server: $schema=../${SCHEMA_FILE}
workflow: hello
description: Load a CSV file into SQLite, and count its rows.
variables:
  greeting: Hello
tasks:
  load:
    replicate: {from: files, to: warehouse, tables: [cities]}
  count:
    after: [load]
    sql: {connection: warehouse, query: SELECT count(*) AS cities FROM cities}
  report:
    after: [count]
    command: echo "{pipeline:greeting}! The warehouse holds {pipeline:cities} cities."
`,
  'tests/hello.yaml': `# yaml-language-server: $schema=../${SCHEMA_FILE}
test: counts the cities
run: hello
params: {greeting: Welcome}
given:
  files:
    data/cities.csv: |
      name,country,founded
      Oslo,NO,1040
      Lima,PE,1535
stand_in:
  report: succeeds
expect:
  tasks:
    report:
      options: {run: {contains: Welcome! The warehouse holds 2 cities}}
  tables:
    warehouse:
      cities:
        - {name: Oslo, founded: 1040}
        - {name: Lima, founded: 1535}
`,
  'data/cities.csv': 'name,country,founded\nLisbon,PT,-1200\nKyoto,JP,794\nQuito,EC,1534\n',
  '.gitignore': '.millrace/\n.env\nrejects/\nwarehouse.db*\n',
};

export function init(folder: string): void {
  if (existsSync(join(folder, PROJECT_FILE))) {
    throw new BadCall(`${join(folder, PROJECT_FILE)} exists already.`, 'Name another folder.');
  }
  const files = { ...STARTER, [SCHEMA_FILE]: `${JSON.stringify(projectSchema())}\n` };
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    const exists = existsSync(path);
    mkdirSync(dirname(path), { recursive: true });
    if (!exists) writeFileSync(path, text);
    else if (name === '.gitignore') writeFileSync(path, `\n${text}`, { flag: 'a' });
    print(`${exists ? (name === '.gitignore' ? 'added to' : 'kept') : 'created'} ${path}`);
  }
  print('', `Try it: ${folder === '.' ? '' : `cd ${folder} && `}millrace run hello && millrace test`);
}
