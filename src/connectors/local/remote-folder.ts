import { statfsSync } from 'node:fs';

/** Linux's numbers for NFS, SMB, CIFS, SMB2, FUSE, 9P and Ceph. */
const REMOTE_TYPES = new Set([0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x00c36400]);

/** Whether other machines may write here: they raise no events, and stamp files by another clock. */
export function mayBeRemote(folder: string): boolean {
  try {
    return process.platform !== 'linux' || REMOTE_TYPES.has(statfsSync(folder).type >>> 0);
  } catch {
    return true;
  }
}
