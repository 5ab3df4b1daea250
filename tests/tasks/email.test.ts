import { readdirSync } from 'node:fs';
import { simpleParser } from 'mailparser';
import { expect, test } from 'vitest';
import { mustUseTls } from '../../src/connectors/mail/smtp.ts';
import { certificate, mailServer, until, workflow } from './support.ts';

test('a mail arrives with its recipients, exact attachments and a masked log', async () => {
  const { address, mails, logins } = await mailServer();
  const bytes = Buffer.from([0, 10, 13, 255]);
  const home = workflow(
    `
    connections: {mail: "smtp://robot%40example.com:{secret:PASS}@${address}"}
    variables: {name: "<b>Zoë</b>"}
    tasks:
      load: {command: "echo loaded with {secret:PASS}"}
      tell:
        after: [load]
        email:
          connection: mail
          to: 'a@example.com; "Shift, Night" <b@example.com>'
          cc: [c@example.com]
          bcc: d@example.com
          subject: 100%s for $$name
          body: Hello $$name
          html: <p>$$name</p>
          attach: [totals.csv, raw.bin]
          attach_log: load`,
    { '.env': 'PASS="p@ss/w#rd%41"', 'totals.csv': 'a,b\n1,2\r\n', 'raw.bin': bytes },
  );
  expect((await home.run()).error).toBe(null);
  const [mail] = mails;
  expect(logins).toMatchObject([{ username: 'robot@example.com', password: 'p@ss/w#rd%41' }]);
  expect(mail.recipients).toEqual(['a', 'b', 'c', 'd'].map((name) => `${name}@example.com`));
  expect(mail).toMatchObject({ subject: '100%s for <b>Zoë</b>', from: { text: 'robot@example.com' } });
  expect(mail.bcc).toBeUndefined();
  expect(mail.html).toBe('<p>&#60;b&#62;Zoë&#60;/b&#62;</p>');
  const files = Object.fromEntries(mail.attachments.map(({ filename, content }) => [filename, content]));
  expect(String(files['totals.csv'])).toBe('a,b\n1,2\r\n');
  expect(files['raw.bin']).toEqual(bytes);
  expect(String(files['load.log'])).toContain('loaded with {secret:PASS}');
});

test('line breaks add nothing, and each fault is named', async () => {
  const { address, mails } = await mailServer();
  const home = workflow(`
    connections: {mail: "smtp://${address}"}
    variables: {v: "a@example.com\\r\\nBcc: extra@example.com"}
    tasks:
      subject: {email: {connection: mail, to: a@example.com, subject: $$v}}
      address: {email: {connection: mail, to: $$v}}
      sender: {email: {connection: mail, to: a@example.com, from: $$v}}
      spaced: {email: {connection: mail, to: a@example.com b@example.com}}
      word: {email: {connection: mail, to: "a@example.com, ops"}}
      file: {email: {connection: mail, to: a@example.com, attach: none.csv}}
      login: {email: {connection: "smtp://me:wrong@${address}", to: a@example.com}}
      some: {after: [subject], email: {connection: mail, to: [a@example.com, gone@example.com]}}`);
  const { tasks } = await home.run();
  expect(mails.map(({ recipients }) => recipients)).toEqual([['a@example.com'], ['a@example.com']]);
  expect(mails[0].subject).toBe('a@example.com Bcc: extra@example.com');
  expect(mails[0].headers.has('bcc')).toBe(false);
  expect(tasks.address.error).toContain('"to" holds a line break');
  expect(tasks.sender.error).toContain('"from" holds a line break');
  expect(tasks.spaced.error).toContain('not an address');
  expect(tasks.word.error).toContain('"ops", which is not an address');
  expect(tasks.file.error).toContain('none.csv cannot be attached: it does not exist');
  expect(tasks.login.error).toContain('refused the login');
  expect(tasks.some.error).toMatch(/refused gone@example.com.*did go to a@example.com/);
});

test('TLS is verified, and can be required', async () => {
  const home = workflow('');
  const tls = certificate(home);
  const [upgrading, secure, plain] = await Promise.all([tls, { ...tls, secure: true }, {}].map(mailServer));
  const connections = {
    starttls: { url: `smtp://me:pw@${upgrading.address}`, ca: 'ca.pem' },
    smtps: { url: `smtps://${secure.address}`, ca: 'ca.pem', user: 'me', password: 'pw' },
    unchecked: { url: `smtps://${secure.address}`, verify_certificate: false },
    untrusted: `smtp://me:pw@${upgrading.address}`,
    untrusted_smtps: `smtps://me:pw@${secure.address}`,
    required: { url: `smtp://me:pw@${plain.address}`, starttls: 'required' },
  };
  const each = Object.keys(connections).map((name) => `${name}: {email: {connection: ${name}, to: a@example.com}}`);
  home.define(`connections: ${JSON.stringify(connections)}\ntasks: {${each.join(', ')}}`);
  const { tasks } = await home.run();
  expect([tasks.starttls.error, tasks.smtps.error, tasks.unchecked.error]).toEqual([null, null, null]);
  expect([...upgrading.logins, ...secure.logins].map((login) => login.secure)).toEqual([true, true]);
  expect(tasks.untrusted.error).toMatch(/not trusted.*"ca"/);
  expect(tasks.untrusted_smtps.error).toMatch(/not trusted.*"ca"/);
  expect(tasks.required.error).toContain('does not offer TLS');
  expect(plain.logins).toEqual([]);
});

test.each([
  [undefined, true, '192.0.2.1', true],
  [undefined, true, undefined, true],
  [undefined, true, '127.0.0.1', false],
  [undefined, true, '::1', false],
  [undefined, false, '192.0.2.1', false],
  ['optional', true, '192.0.2.1', false],
])('with starttls %s, a login (%s) and the peer %s, TLS is required: %s', (starttls, hasLogin, peer, required) => {
  expect(mustUseTls(starttls, hasLogin, peer)).toBe(required);
});

test("a hook's codes speak of its owner, and a value is never read as a code", async () => {
  const home = workflow(
    `
    variables: {day: mon, note: "%a<private.txt> %s \\\\n"}
    tasks:
      outer:
        worklet:
          tasks:
            s_load:
              command: echo went wrong; exit 3
              hooks:
                failure:
                  email:
                    connection: file:outbox/
                    to: ops@example.com
                    subject: "%s of %w: %e"
                    body: '%s\\n%l\\n50%% 100%sure %a<mon.csv>%a<none.csv>%g'
    hooks:
      failure:
        email: {connection: "file:later/", to: ops@example.com, subject: "%s %e", body: "$$note%a<$$day.csv>%g"}`,
    { 'mon.csv': 'x', 'private.txt': 'y' },
  );
  await home.run();
  const read = (folder) => simpleParser(home.read(`${folder}/${readdirSync(home.path(folder))[0]}`));
  const [first, second] = [await read('outbox'), await read('later')];
  expect(first.subject).toBe('outer.s_load of w: FAILED');
  expect(first.text).toContain(
    'Session name: outer.s_load\nRows loaded: 0\n50% 100%sure \nnone.csv cannot be attached',
  );
  expect(first.attachments.map(({ filename }) => filename)).toEqual(['mon.csv', 'outer.s_load.log']);
  expect(String(first.attachments[1].content)).toContain('went wrong');
  expect([second.subject, second.text.trim()]).toEqual(['w FAILED', '%a<private.txt> %s \\n']);
  expect(second.attachments.map(({ filename }) => filename)).toEqual(['mon.csv', 'w.log']);
});

test('a stop ends a send that the server never answers', async () => {
  let isStuck = false;
  const { address } = await mailServer({ onRcptTo: () => (isStuck = true) });
  const home = workflow(`tasks: {tell: {email: {connection: "smtp://${address}", to: a@example.com}}}`);
  const running = home.run();
  await until(() => isStuck);
  await home.millrace('stop', 'last');
  expect((await running).tasks.tell.status).toBe('STOPPED');
});

test('an attached message arrives as a file with its name and its bytes', async () => {
  const { address, mails } = await mailServer();
  const bounce = 'Subject: Returned\n\nNo such user\n';
  const home = workflow(
    `
    connections: {mail: "smtp://${address}"}
    tasks:
      tell: {email: {connection: mail, to: a@example.com, subject: Bounce, body: See, attach: [bounce.eml]}}`,
    { 'bounce.eml': bounce },
  );
  expect((await home.run()).error).toBe(null);
  const [{ filename, headers, content }] = mails[0].attachments;
  expect([filename, headers.get('content-type').value, `${content}`]).toEqual([
    'bounce.eml',
    'application/octet-stream',
    bounce,
  ]);
});

test('recipients past the limit of a server get the same mail in further batches', async () => {
  const { address, mails } = await mailServer({
    onRcptTo({ address }, { envelope }, done) {
      if (envelope.rcptTo.length === 2) done(Object.assign(new Error('Too many recipients'), { responseCode: 452 }));
      else done(address.startsWith('gone@') ? new Error('No such user') : null);
    },
  });
  const mail = (to) => `
    connections: {mail: "smtp://${address}"}
    tasks:
      tell: {email: {connection: mail, to: [${to.map((name) => `${name}@example.com`)}], bcc: e@example.com, attach: a.csv}}`;
  const home = workflow(mail(['a', 'b', 'c', 'd']), { 'a.csv': 'a\n1\n' });
  expect((await home.run()).error).toBe(null);
  expect(mails.map(({ recipients }) => recipients.map(([name]) => name).join(''))).toEqual(['ab', 'cd', 'e']);
  for (const { messageId, to, bcc, attachments } of mails) {
    expect([messageId, to.value.length, bcc]).toEqual([mails[0].messageId, 4, undefined]);
    expect(String(attachments[0].content)).toBe('a\n1\n');
  }

  home.define(mail(['a', 'b', 'gone']));
  expect((await home.run()).tasks.tell.error).toContain(
    'refused gone@example.com: 550 No such user. The mail did go to a@example.com, b@example.com, e@example.com.',
  );
});

test('a mail does not go without its login when the server offers none', async () => {
  const { address, mails } = await mailServer({ disabledCommands: ['STARTTLS', 'AUTH'] });
  const home = workflow(`
    connections: {mail: "smtp://robot:pass@${address}"}
    tasks:
      tell: {email: {connection: mail, to: a@example.com}}`);
  expect((await home.run()).tasks.tell.error).toContain('takes no such login, so nothing was sent');
  expect(mails).toEqual([]);
});
