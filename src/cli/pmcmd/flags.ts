// pmcmd's long flags have one dash and ignore letter case, which neither commander nor parseArgs reads.
import { suggest } from '../../common/nearest.ts';
import { Exit } from './exit.ts';

interface Declared {
  also?: string;
  isSwitch?: boolean;
}

const FLAGS = {
  service: { also: 'sv' },
  domain: { also: 'd' },
  timeout: { also: 't' },
  user: { also: 'u' },
  password: { also: 'p' },
  uservar: { also: 'uv' },
  passwordvar: { also: 'pv' },
  usersecuritydomain: { also: 'usd' },
  usersecuritydomainvar: { also: 'usdv' },
  folder: { also: 'f' },
  workflow: { also: 'w' },
  wfrunid: {},
  startfrom: {},
  paramfile: {},
  localparamfile: { also: 'lpf' },
  wait: { isSwitch: true },
  nowait: { isSwitch: true },
  norecovery: { isSwitch: true },
  running: { isSwitch: true },
  scheduled: { isSwitch: true },
  all: { isSwitch: true },
  recovery: { isSwitch: true },
  runinsname: { also: 'rin' },
  osprofile: { also: 'o' },
} satisfies Record<string, Declared>;

export type Flag = keyof typeof FLAGS;
/** A switch that was given holds its own name. */
export type Flags = Partial<Record<Flag, string>>;

const declared = Object.entries(FLAGS) as [Flag, Declared][];
const CONNECTING: Flag[] = [
  'service',
  'domain',
  'timeout',
  'user',
  'password',
  'uservar',
  'passwordvar',
  'usersecuritydomain',
  'usersecuritydomainvar',
];
const EXCLUSIVE: [Flag, Flag][] = [
  ['wait', 'nowait'],
  ['recovery', 'norecovery'],
  ['paramfile', 'localparamfile'],
];

export function readFlags(command: string, own: Flag[], given: string[]): { flags: Flags; names: string[] } {
  const flags: Flags = {};
  const names: string[] = [];
  const words = given.values();
  for (const word of words) {
    if (!word.startsWith('-')) {
      names.push(word);
      continue;
    }
    const written = word.slice(1).toLowerCase();
    const [flag, { isSwitch } = {}] = declared.find(([name, { also }]) => [name, also].includes(written)) ?? [];
    if (!flag || ![...own, ...CONNECTING].includes(flag)) {
      const known = [...own, ...CONNECTING].map((name) => `-${name}`);
      throw new Exit('usage', `${command} does not take ${word}.`, suggest(word, known));
    }
    const value = isSwitch ? flag : words.next().value;
    if (!value) throw new Exit('usage', `${word} needs a value.`);
    if ((flags[flag] ?? value) !== value) throw new Exit('usage', `-${flag} is given twice.`);
    flags[flag] = value;
  }
  for (const [one, other] of EXCLUSIVE) {
    if (flags[one] && flags[other]) throw new Exit('usage', `Give -${one} or -${other}, not both.`);
  }
  if (!/^\d{1,6}$/.test(flags.timeout ?? '0')) throw new Exit('usage', '-timeout takes a number of seconds.');
  return { flags, names };
}

/** Checks the variables that the login names, and gives its password. */
export function passwordOf({ uservar, passwordvar, password }: Flags): string | undefined {
  const read = (name: string, part: 'User' | 'Password'): string => {
    const value = process.env[name];
    if (value === undefined)
      throw new Exit(`unset${part}`, `The variable that -${part[0]?.toLowerCase()}v names is not set.`);
    if (value === '') throw new Exit(`empty${part}`, `The environment variable ${name} is empty.`);
    return value;
  };
  if (uservar) read(uservar, 'User');
  return passwordvar ? read(passwordvar, 'Password') : password;
}
