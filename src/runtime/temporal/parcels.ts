// Keeps users' data out of Temporal's history: it travels through the store, and the workflow is handed it in memory.

import type { WorkerOptions } from '@temporalio/worker';
import type { StoredParcel } from '../../store/postgres/parcels.ts';
import type { Cluster } from './cluster.ts';
import type { Mirrors } from './mirrors.ts';
import type { Answer, Hold, Parcel, Result } from './protocol.ts';

type Codec = NonNullable<NonNullable<WorkerOptions['dataConverter']>['payloadCodecs']>[number];

const MARK = Buffer.from('{"$parcel":');
export const LOST = JSON.stringify({ type: 'lost' } satisfies Result);

export function parcelAt<Content>({ run, hold }: Hold, key: string): Parcel<Content> {
  return { $parcel: { run, hold, key } };
}

/** A success with nothing to pass on, or a loss, holds nothing of the user's and needs no second read of the store. */
export function isBare(result: Result): boolean {
  const { outputs = [], returned = [], rejectFile } = result.type === 'succeeded' ? result.result : {};
  return result.type !== 'failed' && outputs.length + returned.length === 0 && !rejectFile;
}

export function answerOf(order: Hold & { key: string }, stored: StoredParcel | undefined): Answer {
  const result: Result | undefined = stored?.result && !stored.note ? JSON.parse(stored.result) : undefined;
  return result && isBare(result) ? result : parcelAt(order, order.key);
}

export function parcelCodec(cluster: Cluster, mirrors: Mirrors): Codec {
  async function opened({ $parcel }: Parcel<unknown>): Promise<string> {
    const [stored, mirror] = await Promise.all([cluster.parcels.read($parcel), mirrors.get($parcel)]);
    if (!stored?.result || !mirror) return JSON.stringify({ $parcel, opened: null });
    const fields = `"content":${stored.result}${stored.note === null ? '' : `,"checkpoint":${stored.note}`}`;
    const { secrets } = mirror.workspace;
    secrets.watch(fields);
    return `{"$parcel":${JSON.stringify($parcel)},"opened":{${fields},"secrets":${JSON.stringify(secrets.spellings)}}}`;
  }
  return {
    encode: async (payloads) => payloads,
    decode: (payloads) =>
      Promise.all(
        payloads.map(async (payload) => {
          const data = Buffer.from(payload.data ?? []);
          if (!data.subarray(0, MARK.length).equals(MARK)) return payload;
          return { ...payload, data: Buffer.from(await opened(JSON.parse(data.toString()))) };
        }),
      ),
  };
}
