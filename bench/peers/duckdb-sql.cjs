// Runs the SQL that it is given in DuckDB, and nothing else.
const { DuckDBInstance } = require('@duckdb/node-api');

DuckDBInstance.create(':memory:').then(async (instance) => (await instance.connect()).run(process.argv[2]));
