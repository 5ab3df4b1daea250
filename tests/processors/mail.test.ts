import { expect, test } from 'vitest';
import { runProcessor } from '../flow/support.ts';
import { mailServer } from '../tasks/support.ts';
import { errorOf } from './record-support.ts';

test('put_email logs in, attaches the content, and keeps attributes as text', async () => {
  const { mails, logins, address } = await mailServer();
  const [smtp_hostname, smtp_port] = address.split(':');
  const options = {
    ...{ smtp_hostname, smtp_port, smtp_username: 'me', smtp_password: 'p@ss/word', from: 'flow@example.com' },
    ...{ to: '${to}', bcc: 'audit@example.com', subject: 'About ${note}', attach_file: true },
    ...{ content_type: 'text/html', message: '<p>${note}</p>' },
  };
  const content = Buffer.from([0, 255, 13, 10, 10]);
  const attributes = { filename: 'data.bin', note: '<b>x</b>\r\nBcc: other@example.com' };
  const recipients = ['ops@example.com', 'gone@example.com', 'ops@example.com\r\nCc: other@example.com'];
  const out = await runProcessor(
    { put_email: options },
    recipients.map((to) => ({ content, attributes: { ...attributes, to } })),
  );
  expect(logins[0]).toMatchObject({ username: 'me', password: 'p@ss/word' });
  expect(mails[0]).toMatchObject({
    recipients: ['ops@example.com', 'audit@example.com'],
    subject: 'About <b>x</b> Bcc: other@example.com',
    attachments: [{ filename: 'data.bin', content }],
  });
  expect(mails[0].html).not.toContain('<b>');
  expect([out.success.length, out.failure.length]).toEqual([1, 2]);
  expect(errorOf(out.failure)).toContain('No such user');
});

test('put_email sends the content as the message, through a connection', async () => {
  const { mails, address } = await mailServer();
  const options = { connection: 'mail', to: 'ops@example.com', flowfile_content_as_message: true };
  await runProcessor({ put_email: options }, ['héllo'], { connections: { mail: `smtp://${address}` } });
  expect(mails.map(({ text }) => text.trim())).toEqual(['héllo']);
});

test('put_email with no recipient is a definition error', async () => {
  await expect(runProcessor({ put_email: { smtp_hostname: '127.0.0.1' } }, ['x'])).rejects.toThrow('no recipient');
});
