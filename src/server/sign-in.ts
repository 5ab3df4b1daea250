import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { BadCall } from '../common/failure.ts';
import type { AccessStore } from '../store/access-store.ts';
import { Denied } from './route.ts';

const SHORTEST = 10;
const COST = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 1024 * 1024 };
const TRIES_A_MINUTE = 10;

function derive(password: string, salt: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize(), salt, 32, COST, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

export async function hashPassword(password: string): Promise<string> {
  if (password.length < SHORTEST)
    throw new BadCall('The password is too short.', `Use at least ${SHORTEST} characters.`);
  const salt = randomBytes(16).toString('hex');
  return `scrypt1 ${salt} ${(await derive(password, salt)).toString('hex')}`;
}

/** It takes as long for a user who does not exist. `from` is who is trying, and is slowed after a few failures. */
export async function checkPassword(
  access: AccessStore,
  password: string,
  hash: string | undefined,
  from: string,
): Promise<void> {
  const takeBack = await access.countTry(from, TRIES_A_MINUTE);
  if (!takeBack) throw new Denied(429, 'There have been too many tries.', 'Wait a minute.');
  const [, salt = '', key] = hash?.split(' ') ?? [];
  const derived = await derive(password, salt);
  if (!key || !timingSafeEqual(derived, Buffer.from(key, 'hex')))
    throw new Denied(401, 'The name or the password is wrong.');
  await takeBack();
}

/** The store's note of where the server was last reached. */
export const URL_NOTE = 'server url';
export const LINK_LIFE = 86_400_000;

/** The code stands after the "#", which browsers send to no server and no log. */
export const signInLink = (url: string, code: string): string => `${url}/#/sign-in?code=${code}`;

export function checkedName(name: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{N}_.@+-]{0,199}$/u.test(name)) return name;
  throw new BadCall(`"${name}" cannot name a user or a token.`, 'Use letters, digits and "_.@+-".');
}
