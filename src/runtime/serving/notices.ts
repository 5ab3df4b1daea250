// Tells people of failures and missed deadlines.
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../../common/failure.ts';
import { sendRequest } from '../../connectors/http/client.ts';
import { sendMail } from '../../connectors/mail/send.ts';
import type { Notify } from '../../definition/serving.ts';
import { projectBinder } from '../standalone.ts';
import type { Workspace } from '../workspace.ts';
import type { Definitions } from './definitions.ts';

const RETRY_DELAYS = [1000, 10_000, 60_000];
const TIME_LIMIT = 30_000;

export interface Notice {
  event: 'failure' | 'late';
  workflow: string;
  run?: string;
  status: string;
  error?: string | null;
}

export class Notices {
  /** The server's address, once it has one. */
  url = '';

  constructor(
    private readonly workspace: Workspace,
    private readonly definitions: Definitions,
    private readonly closing: AbortSignal,
    private readonly log: (line: string) => void,
  ) {}

  /** Resolves when each way of sending has succeeded or been given up. Rejects if the server closes first. */
  async send(notice: Notice): Promise<void> {
    const plan = this.definitions.served.get(notice.workflow)?.plan;
    if (!plan?.notify) return;
    const { event, workflow, run, status, error } = notice;
    const what = event === 'late' ? 'has missed its deadline' : run ? `ended ${status}` : 'could not be started';
    const subject = `Millrace: ${workflow} ${what}`;
    const link = run && `${this.url}/#/runs/${run}`;
    const text = [subject, error, link].filter(Boolean).join('\n\n');
    const binder = projectBinder(this.workspace, plan);
    const filled = (): Notify => binder.options(plan.notify) as Notify;

    const mail = async (signal: AbortSignal): Promise<void> => {
      const { email } = filled();
      const context = { root: this.workspace.root, signal };
      if (email) await sendMail(binder.connection(email.connection), { to: email.to, subject, text }, context);
    };
    const post = async (signal: AbortSignal): Promise<void> => {
      const { webhook: url } = filled();
      if (!url) return;
      const body = Buffer.from(JSON.stringify({ ...notice, link, text }));
      const request = { method: 'POST', url, body, headers: { 'content-type': 'application/json' } };
      const reply = await sendRequest(request, undefined, { root: this.workspace.root, signal });
      for await (const _ of reply.body) break;
      if (reply.status >= 300) throw new Failure(`The webhook answered ${reply.status}.`);
    };
    await Promise.all([mail, post].map((deliver) => this.persist(deliver, subject)));
  }

  private async persist(deliver: (signal: AbortSignal) => Promise<void>, subject: string): Promise<void> {
    for (const delay of [...RETRY_DELAYS, undefined]) {
      try {
        return await deliver(AbortSignal.timeout(TIME_LIMIT));
      } catch (error) {
        this.log(`The notice "${subject}" was not sent: ${messageOf(error)}`);
        await sleep(delay ?? 0, undefined, { signal: this.closing });
      }
    }
  }
}
