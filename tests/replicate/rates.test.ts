// The fast paths give what the plain ones do.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteSink } from '../../src/connectors/formats/byte-sink.ts';
import { readAhead } from '../../src/connectors/read-ahead.ts';
import { microsecondsOf, spellMicroseconds } from '../../src/replicate/rows/values.ts';

const seeded = { seed: 6, numRuns: 300 };

test('a timestamp has one rank, however it is spelt', () => {
  const moments = fc.bigInt({ min: -62_135_596_800_000_000n, max: 253_402_300_799_000_000n });
  fc.assert(
    fc.property(
      moments,
      fc.constantFrom('', 'Z', '+00', '+00:00'),
      fc.constantFrom(1n, 1000n, 1_000_000n),
      (any, zone, unit) => {
        const moment = (any / unit) * unit;
        const text = spellMicroseconds(moment).replace(/(\.\d+?)0+$/, '$1');
        expect(microsecondsOf(text + zone)).toBe(moment);
      },
    ),
    seeded,
  );
  expect(microsecondsOf('2023-02-29 00:00:00')).toBeUndefined();
});

test('a field of any length is quoted just when it must be', () => {
  const values = fc.tuple(
    fc.constantFrom(0, 40, 300),
    fc.string({ unit: fc.constantFrom(...'a,"\r\n é'), maxLength: 3 }),
  );
  fc.assert(
    fc.property(values, ([padding, end]) => {
      const value = 'x'.repeat(padding) + end;
      const [sink, bytes] = [new ByteSink(), Buffer.from(`",${value}",`)];
      sink.field(bytes, 2, bytes.length - 2);
      expect(sink.take().toString()).toBe(/^$|[,"\r\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
    }),
    seeded,
  );
});

test('reading ahead stops at its limit, and lets go of a source that is abandoned', async () => {
  let [made, isClosed] = [0, false];
  async function* endless() {
    try {
      for (;;) yield { bytes: Buffer.alloc(10), rows: ++made };
    } finally {
      isClosed = true;
    }
  }
  for await (const _ of readAhead(endless(), 50)) {
    await new Promise(setImmediate);
    break;
  }
  expect([made, isClosed]).toEqual([6, true]);
});
