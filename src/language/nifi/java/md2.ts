// MD2 (RFC 1319), which NiFi offers and neither Node nor @noble/hashes has.

/** The table is a shuffle of the bytes, drawn from the digits of pi. */
function substitutions(): number[] {
  const scale = 10n ** 760n;
  const arccot = (x: bigint): bigint => {
    let sum = 0n;
    for (let term = scale / x, n = 1n; term !== 0n; term /= -x * x, n += 2n) sum += term / n;
    return sum;
  };
  const digits = [...String(16n * arccot(5n) - 4n * arccot(239n))].map(Number);
  const draw = (bound: number): number => {
    const width = String(bound - 1).length;
    const value = Number(digits.splice(0, width).join(''));
    return value < bound * Math.floor(10 ** width / bound) ? value % bound : draw(bound);
  };
  const table = Array.from({ length: 256 }, (_, index) => index);
  for (let last = 1; last < 256; last++) {
    const other = draw(last + 1);
    [table[other], table[last]] = [table[last] as number, table[other] as number];
  }
  return table;
}

let table: number[] | undefined;

export function md2(bytes: Uint8Array): Uint8Array {
  table ??= substitutions();
  const padding = 16 - (bytes.length % 16);
  const length = bytes.length + padding;
  const message = new Uint8Array(length + 16).fill(padding, bytes.length, length);
  message.set(bytes);
  const byte = (list: ArrayLike<number>, index: number): number => list[index] as number;
  for (let index = 0, last = 0; index < length; index++) {
    const slot = length + (index % 16);
    last = message[slot] = byte(message, slot) ^ byte(table, byte(message, index) ^ last);
  }
  const state = new Uint8Array(48);
  for (let start = 0; start < message.length; start += 16) {
    state.set(message.subarray(start, start + 16), 16);
    for (let index = 0; index < 16; index++) state[32 + index] = byte(state, index) ^ byte(state, 16 + index);
    for (let round = 0, last = 0; round < 18; last = (last + round++) & 255)
      for (let index = 0; index < 48; index++) last = state[index] = byte(state, index) ^ byte(table, last);
  }
  return state.slice(0, 16);
}
