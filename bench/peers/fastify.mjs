// fastify.mjs FILE: a route that commits one SQLite row, synced. Prints its URL.
import Database from 'better-sqlite3';
import fastify from 'fastify';

const database = new Database(process.argv[2]);
database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE calls (body TEXT)');
const insert = database.prepare('INSERT INTO calls VALUES (?)');
const app = fastify();
app.post('/*', async ({ body }) => ({ id: insert.run(JSON.stringify(body)).lastInsertRowid }));
console.log(`Serving at ${await app.listen({ host: '127.0.0.1', port: 0 })}`);
