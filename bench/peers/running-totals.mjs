// What the mapping with variable ports does, as a plain script.
import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { parse } from 'csv-parse';

const output = createWriteStream('theirs.csv');
let [previous, place, cents, text] = ['', 0, 0, 'id,region,place,so_far\n'];
for await (const [id, , , region, amount] of createReadStream('orders.csv').pipe(parse({ from_line: 2 }))) {
  place = region === previous ? place + 1 : 1;
  cents += Math.round(Number(amount) * 100);
  previous = region;
  text += `${id},${region},${place},${(cents / 100).toFixed(2)}\n`;
  if (text.length < 65536) continue;
  if (!output.write(text)) await once(output, 'drain');
  text = '';
}
output.end(text);
