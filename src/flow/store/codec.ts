// A segment's items as bytes: a length, JSON for the attributes and the items, then the small contents end to end.
import type { Value } from '../../language/value.ts';
import { Attributes, type Changes } from '../attributes.ts';
import { Content } from '../content.ts';
import { Item } from '../item.ts';
import { Ticket, ticketOf } from './ticket.ts';

/** Keeps secrets out of the store. It is given only when the flow uses some. */
export interface Vault {
  conceal(value: Value): Value;
  reveal(value: Value): Value;
}

/** A split's count is known only at its end, when its first fragments may be on disk already. */
export const COUNT_TO_COME = '?';
export type FragmentCounts = Record<string, string>;

/** A short secret may happen to lie within a plain word, such as `filename`, which must outlast that secret. */
function isSecretName(name: string, vault: Vault): boolean {
  const { secrets, text } = vault.conceal({ type: 'string', text: name });
  return secrets !== undefined && (/[^a-z.]/i.test(name) || text === `{secret:${secrets[0]}}`);
}

export function toJson(data: unknown, vault: Vault | undefined): string {
  if (!vault) return JSON.stringify(data);
  return JSON.stringify(data, function (this: object, _, text: unknown) {
    const isMap = typeof text === 'object' && text !== null && !Array.isArray(text);
    if (isMap && Object.keys(text).some((name) => isSecretName(name, vault))) return { $entries: Object.entries(text) };
    if (typeof text !== 'string' || Array.isArray(Reflect.get(this, '$secrets'))) return text;
    const value = vault.conceal({ type: 'string', text });
    return value.secrets ? { $secrets: value.secrets.map((name) => [...name]), text: value.text } : text;
  });
}

export function fromJson<Data>(json: string, vault: Vault | undefined): Data {
  if (!json.includes('{"$secrets":[')) return JSON.parse(json);
  return JSON.parse(json, (_, value) => {
    if (Array.isArray(value?.$entries)) return Object.fromEntries(value.$entries);
    if (!Array.isArray(value?.$secrets)) return value;
    const secrets = value.$secrets.map((letters: string[]) => letters.join(''));
    return vault ? vault.reveal({ type: 'string', text: value.text, secrets }).text : value.text;
  });
}

/** Numbers that seldom differ between neighbours: entry, lineage start, attempts, loops, penalty, offset in a file, lead. */
type Facts = [number, number, number, number, number, number, number];

interface Body {
  /** Each layer once. `below` has the index of the one under it, or -1. */
  layers: Changes[];
  below: number[];
  /** For each item: its id less the last one's, its layer (-1 if it has gone), its size, its facts. */
  items: number[];
  facts: Facts[];
}

export function encode(items: (Item | undefined)[], vault: Vault | undefined): Buffer {
  const body: Body = { layers: [], below: [], items: [], facts: [] };
  const shared = new Map<Attributes, number>();
  const add = (layer: Attributes): number => {
    let under = layer.below ? shared.get(layer.below) : -1;
    if (under === undefined) {
      under = add(layer.below as Attributes);
      shared.set(layer.below as Attributes, under);
    }
    body.below.push(under);
    return body.layers.push(layer.own) - 1;
  };
  let [lastId, inline] = [0, 0];
  for (const item of items) {
    if (!item) {
      body.items.push(0, -1, 0, 0);
      continue;
    }
    const { id, entryDate, lineageStartDate, attempts, loops, isPenalized, clockLead } = ticketOf(item);
    const { source, start, size } = item.content;
    const offset = typeof source === 'string' ? start : 0;
    const facts: Facts = [entryDate, lineageStartDate, attempts, loops, Number(isPenalized), offset, clockLead];
    if (!body.facts.at(-1)?.every((fact, index) => fact === facts[index])) body.facts.push(facts);
    body.items.push(id - lastId, add(item.layers), size, body.facts.length - 1);
    lastId = id;
    if (typeof source !== 'string') inline += size;
  }
  const json = toJson(body, vault);
  let at = 4 + Buffer.byteLength(json);
  const bytes = Buffer.allocUnsafe(at + inline);
  bytes.writeUInt32LE(at);
  bytes.write(json, 4);
  for (const item of items) {
    if (!item || typeof item.content.source === 'string') continue;
    item.content.copyTo(bytes, at);
    at += item.size;
  }
  return bytes;
}

interface Surroundings {
  prefix: string;
  /** For each item, the file that has its content. */
  files: (string | null)[] | undefined;
  counts: FragmentCounts | undefined;
  vault: Vault | undefined;
}

export function decode(bytes: Buffer, { prefix, files, counts, vault }: Surroundings): (Item | undefined)[] {
  let at = bytes.readUInt32LE();
  const body = fromJson<Body>(bytes.toString('utf8', 4, at), vault);
  const layers: Attributes[] = [];
  for (const own of body.layers) {
    const count = counts && own['fragment.count'] === COUNT_TO_COME && counts[own['fragment.identifier'] ?? ''];
    const under = body.below[layers.length] ?? -1;
    layers.push(
      new Attributes(count ? { ...own, 'fragment.count': count } : own, under < 0 ? undefined : layers[under]),
    );
  }
  const items: (Item | undefined)[] = [];
  const numbers = body.items;
  for (let index = 0, id = 0; index < numbers.length; index += 4) {
    const layer = layers[numbers[index + 1] as number];
    if (!layer) {
      items.push(undefined);
      continue;
    }
    id += numbers[index] as number;
    const size = numbers[index + 2] as number;
    const facts = body.facts[numbers[index + 3] as number] as Facts;
    const ticket = new Ticket(id, prefix, facts[0], facts[1], facts[6]);
    ticket.attempts = facts[2];
    ticket.loops = facts[3];
    ticket.isPenalized = facts[4] === 1;
    const file = files?.[items.length];
    items.push(new Item(ticket, layer, file ? new Content(file, facts[5], size) : new Content(bytes, at, size)));
    if (!file) at += size;
  }
  return items;
}
