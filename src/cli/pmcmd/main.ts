// Takes the calls of PowerCenter's pmcmd, so that schedulers' scripts need no change.
import { version } from '../../../package.json';
import { messageOf } from '../../common/failure.ts';
import { suggest } from '../../common/nearest.ts';
import { print, table, write } from '../output.ts';
import { Actions, showService } from './actions.ts';
import { Exit, exitCodeOf } from './exit.ts';
import { type Flag, type Flags, passwordOf, readFlags } from './flags.ts';
import { warn } from './lines.ts';
import type { Service } from './service.ts';

type Command = { flags: Flag[] } & (
  | { of: 'workflow' | 'task'; act(actions: Actions): Promise<void> }
  | { of?: undefined; act(service: Service, flags: Flags): unknown }
);

const STARTING: Flag[] = [
  'paramfile',
  'localparamfile',
  'recovery',
  'norecovery',
  'runinsname',
  'osprofile',
  'wait',
  'nowait',
];
const PICKING: Flag[] = ['wfrunid', 'runinsname'];
const CHANGING: Flag[] = [...PICKING, 'wait', 'nowait'];
const RECOVERING: Flag[] = [...CHANGING, 'paramfile', 'localparamfile', 'osprofile'];

const COMMANDS: Record<string, Command> = {
  startworkflow: { of: 'workflow', flags: ['startfrom', ...STARTING], act: (it) => it.start() },
  starttask: { of: 'task', flags: STARTING, act: (it) => it.start() },
  recoverworkflow: { of: 'workflow', flags: RECOVERING, act: (it) => it.recover() },
  stopworkflow: { of: 'workflow', flags: CHANGING, act: (it) => it.halt('stop') },
  stoptask: { of: 'task', flags: CHANGING, act: (it) => it.halt('stop') },
  abortworkflow: { of: 'workflow', flags: CHANGING, act: (it) => it.halt('abort') },
  aborttask: { of: 'task', flags: CHANGING, act: (it) => it.halt('abort') },
  waitworkflow: { of: 'workflow', flags: PICKING, act: (it) => it.wait() },
  waittask: { of: 'task', flags: PICKING, act: (it) => it.wait() },
  getworkflowdetails: { of: 'workflow', flags: PICKING, act: (it) => it.show() },
  gettaskdetails: { of: 'task', flags: PICKING, act: (it) => it.show() },
  getsessionstatistics: { of: 'task', flags: PICKING, act: (it) => it.show(true) },
  scheduleworkflow: { of: 'workflow', flags: [], act: (it) => it.schedule(true) },
  unscheduleworkflow: { of: 'workflow', flags: [], act: (it) => it.schedule(false) },
  getservicedetails: { flags: ['running', 'scheduled', 'all'], act: showService },
  pingservice: { flags: [], act: () => print('Integration Service is alive.') },
};

function printHelp(): void {
  const operands = { workflow: '<workflow>', task: '-w <workflow> <task>' };
  const rows = Object.entries(COMMANDS).map(([name, { of, flags }]) => [
    `  ${name}`,
    of ? operands[of] : '',
    flags.map((flag) => `-${flag}`).join(' '),
  ]);
  print(
    'Usage: pmcmd <command> [-sv service] [-d domain] [-u user] [-p password] [-f folder] [flags]\n',
    ...table(rows),
    '\nIt works on the server in $MILLRACE_SERVER, else the project in $MILLRACE_PROJECT or the current folder.',
  );
}

async function connect(flags: Flags): Promise<Service> {
  const { MILLRACE_SERVER: server, MILLRACE_PROJECT: project, MILLRACE_TOKEN: token } = process.env;
  const password = passwordOf(flags);
  if (!server) return (await import('./local-service.ts')).localService(project || undefined);
  return (await import('./remote-service.ts')).remoteService(server, token || password, Number(flags.timeout ?? 0));
}

async function main([written, ...words]: string[]): Promise<void> {
  if (written === undefined)
    throw new Exit('usage', 'There is no interactive mode.', 'Give a command: see "pmcmd help".');
  const name = written.toLowerCase();
  if (/^-*h(elp)?$/.test(name)) return printHelp();
  if (/^-*version$/.test(name)) return print(`pmcmd of Millrace ${version}`);
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) throw new Exit('usage', `There is no command "${written}".`, suggest(name, Object.keys(COMMANDS)));

  const { flags, names } = readFlags(
    name,
    command.of ? [...command.flags, 'folder', 'workflow'] : command.flags,
    words,
  );
  const [workflow = '', task, ...extra] = flags.workflow ? [flags.workflow, ...names] : names;
  const given =
    extra.length > 0 || (task && !flags.workflow) ? 'other' : task ? 'task' : workflow ? 'workflow' : undefined;
  if (given !== command.of) {
    const wanted = { workflow: "one workflow's name", task: "-w with a workflow's name, and one task's name" };
    throw new Exit('usage', `${name} takes ${command.of ? wanted[command.of] : 'no name'}.`);
  }

  if (flags.osprofile) warn('-osprofile has no effect: tasks run as the user who runs Millrace.');
  const service = await connect(flags);
  try {
    if (!command.of) return void (await command.act(service, flags));
    const folder = await service.folderOf(workflow);
    if (folder && flags.folder && folder !== flags.folder)
      throw new Exit('notFound', `"${workflow}" is in the folder "${folder}", not in "${flags.folder}".`);
    await command.act(new Actions(service, flags, workflow, task, folder));
  } finally {
    await service.close();
  }
}

function report(error: unknown): void {
  write(process.stderr, `ERROR: ${messageOf(error)}\n`);
  process.exitCode = exitCodeOf(error);
}

process.once('SIGINT', () => {
  report(new Exit('cancelled', 'The command was cancelled. A run that it started goes on.'));
  process.exit();
});
main(process.argv.slice(2)).catch(report);
