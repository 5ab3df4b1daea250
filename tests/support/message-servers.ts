// Starts throwaway mail, MQTT and MongoDB servers on loopback. Each gives the function that stops it.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { program } from './file-servers.ts';

export async function listening(name, args, port) {
  const server = spawn(program(name) ?? name, args, { stdio: ['ignore', 'ignore', 'inherit'] });
  const ended = once(server, 'exit');
  for (let isUp = false; !isUp; await sleep(20)) {
    if (server.exitCode !== null) throw new Error(`${name} did not start.`);
    const socket = connect(port, '127.0.0.1');
    isUp = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
  }
  return async () => void (server.kill() && (await ended));
}

/** Serves the Maildir `mail` in `home` to anyone with the password or token "right". TLS takes its ca.pem and key.pem. */
export function startDovecot(home, protocol, port, isSecure = false) {
  const user = userInfo().uid === 0 ? 'nobody' : userInfo().username;
  const group = spawnSync('id', ['-gn', user], { encoding: 'utf8' }).stdout.trim();
  chmodSync(home, 0o755);
  spawnSync('chown', ['-R', user, `${home}/mail`]);
  const listener = (name, isOn) => `inet_listener ${name} {\n port = ${isOn ? port : 0}\n }`;
  const settings = [
    `protocols = ${protocol}\nlisten = 127.0.0.1\nauth_failure_delay = 0\nlog_path = ${home}/log`,
    isSecure ? `ssl = yes\nssl_cert = <${home}/ca.pem\nssl_key = <${home}/key.pem` : 'ssl = no',
    `auth_mechanisms = plain xoauth2\nbase_dir = ${home}/run\nstate_dir = ${home}/state\nmail_location = maildir:${home}/mail`,
    `default_internal_user = ${user}\ndefault_internal_group = ${group}\ndefault_login_user = ${user}\nfirst_valid_uid = 1`,
    `passdb {\n driver = static\n args = password=right\n}\nuserdb {\n driver = static\n args = uid=${user} gid=${group}\n}`,
    'service anvil {\n chroot =\n unix_listener anvil-auth-penalty {\n mode = 0\n }\n}',
    `service ${protocol}-login {\n chroot =\n ${listener(protocol, !isSecure)}\n ${listener(`${protocol}s`, isSecure)}\n}\n`,
  ];
  writeFileSync(`${home}/dovecot.conf`, settings.join('\n'));
  return listening('dovecot', ['-F', '-c', `${home}/dovecot.conf`], port);
}
