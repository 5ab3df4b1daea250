import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { type Answer, useGet } from '../api.ts';
import { RunTable } from '../runs/table.tsx';
import { useUser } from '../session.ts';
import { Page, Section } from '../ui/page.tsx';
import { Problems } from '../ui/problems.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { STATUSES } from '../ui/status.tsx';
import { NoWorkflows, WorkflowTable } from '../workflows/list.tsx';

const MOST_COUNTED = 10_000;
const MOST_DUE = 10;
const TILES = [
  ['STARTED', 'Running'],
  ['NOTSTARTED', 'Queued'],
  ['SUSPENDED', 'Suspended'],
  ['FAILED', 'Failed', 'in 24 hours'],
  ['SUCCEEDED', 'Succeeded', 'in 24 hours'],
] as const;

function Tiles({ counts }: Pick<Answer<'getOverview'>, 'counts'>): ReactNode {
  return (
    <div className="tiles">
      {TILES.map(([status, word, period]) => {
        const { icon: Icon, tone } = STATUSES[status];
        const count = counts[status] ?? 0;
        return (
          <Link key={status} href={`/runs?status=${status}`} className={`card ${count > 0 ? tone : 'plain'}`}>
            <Icon /> <span>{word}</span>{' '}
            <strong>
              {count.toLocaleString()}
              {count >= MOST_COUNTED && '+'} <small>{period}</small>
            </strong>
          </Link>
        );
      })}
    </div>
  );
}

function PasswordPrompt(): ReactNode {
  return (
    useUser()?.signsInWith === 'link' && (
      <p className="notice warn">
        <KeyRound />
        <span>
          You signed in with a link that works once. <Link href="/account">Set a password</Link> so that you can come
          back.
        </span>
      </p>
    )
  );
}

export function Overview(): ReactNode {
  const workflows = useGet<'listWorkflows'>('workflows').data?.workflows;
  const blocked = workflows?.filter(({ paused, refusal }) => paused || refusal) ?? [];
  return (
    <Loaded query={useGet<'getOverview'>('overview', { refetchInterval: 30_000 })}>
      {({ project, environment, counts, running, failed, due, problems }) => (
        <Page title="Overview" about={environment ? `${project} · ${environment}` : project}>
          <PasswordPrompt />
          <Tiles counts={counts} />
          {problems.length > 0 && (
            <Section title="Errors in the files">
              <Problems problems={problems} />
            </Section>
          )}
          {workflows?.length === 0 && (
            <div className="card">
              <NoWorkflows />
            </div>
          )}
          <Section title="Failed or suspended" aside={<Link href="/runs?status=FAILED">All failed runs</Link>}>
            <RunTable
              label="Failed or suspended"
              runs={failed}
              empty={<Empty title="Nothing has failed in the last day" />}
            />
          </Section>
          <Section title="Running" aside={<Link href="/runs">All runs</Link>}>
            <RunTable label="Running" runs={running} empty={<Empty title="Nothing is running" />} />
          </Section>
          {blocked.length > 0 && (
            <Section title="Not starting">
              <WorkflowTable label="Not starting" workflows={blocked} />
            </Section>
          )}
          <Section title="Due" aside={<Link href="/workflows">All workflows</Link>}>
            <WorkflowTable
              label="Due"
              workflows={due.filter(({ paused }) => !paused).slice(0, MOST_DUE)}
              empty={
                <Empty title="Nothing is due">
                  Workflows that have a <code>schedule</code> show here.
                </Empty>
              }
            />
          </Section>
        </Page>
      )}
    </Loaded>
  );
}
