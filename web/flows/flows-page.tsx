import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { at, useGet } from '../api.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { FlowState } from './flow-state.tsx';

export function FlowsPage(): ReactNode {
  return (
    <Page title="Flows" about="Files and messages, routed as they come.">
      <Loaded query={useGet<'listFlows'>('flows', { refetchInterval: 2000 })}>
        {({ flows }) => (
          <div className="card">
            {flows.length === 0 ? (
              <Empty title="There are no flows yet">Draw one in the designer, or add a file to flows/. It starts by itself.</Empty>
            ) : (
              <table>
                <thead>
                  <tr>
                    <th>Flow</th>
                    <th>State</th>
                    <th className="number">Queued</th>
                    <th className="number">Dead letters</th>
                  </tr>
                </thead>
                <tbody>
                  {flows.map(({ name, description, state, queued, deadLetters }) => (
                    <tr key={name}>
                      <td>
                        <Link href={at`/flows/${name}`}>{name}</Link>
                        <div className="hint">{description}</div>
                      </td>
                      <td>
                        <FlowState state={state} />
                      </td>
                      <td className="number">{queued.toLocaleString()}</td>
                      <td className="number">{deadLetters.toLocaleString()}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
