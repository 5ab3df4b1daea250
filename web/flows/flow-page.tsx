import './flows.css';
import { CircleStop, Pencil } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link, useParams } from 'wouter';
import { type Answer, at, useGet } from '../api.ts';
import { Canvas, type CanvasLink, type CanvasNode } from '../canvas/canvas.tsx';
import { Uses } from '../data/uses.tsx';
import { useMay } from '../session.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Fault, Loaded } from '../ui/states.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { FlowState, StartStop } from './flow-state.tsx';
import { Items, Trace } from './items.tsx';

type Flow = Answer<'getFlow'>;
type Processor = Flow['processors'][number];

const RATE_WINDOW = 10_000;

const handled = (processor: Processor): number =>
  processor.in || Object.values(processor.out).reduce((sum, count) => sum + count, 0);
const short = new Intl.NumberFormat(undefined, { notation: 'compact', maximumFractionDigits: 1 }).format;

/** Items a second, over the last few answers. */
function useRates(flow: Flow, seenAt: number): (processor: Processor) => number {
  const samples = useRef<{ at: number; flow: Flow }[]>([]);
  useEffect(() => {
    samples.current = [...samples.current.filter((sample) => sample.at > seenAt - RATE_WINDOW), { at: seenAt, flow }];
  }, [flow, seenAt]);
  return (processor) => {
    const [oldest] = samples.current;
    const before = oldest?.flow.processors.find(({ name }) => name === processor.name);
    return oldest && before && seenAt > oldest.at
      ? (Math.max(0, handled(processor) - handled(before)) * 1000) / (seenAt - oldest.at)
      : 0;
  };
}

function pictureOf(
  { processors, routes, state }: Flow,
  rateOf: (processor: Processor) => number,
): { nodes: CanvasNode[]; links: CanvasLink[] } {
  const moving = new Set(processors.filter(rateOf).map(({ name }) => name));
  return {
    nodes: processors.map((processor) => ({
      id: processor.name,
      title: processor.name,
      kind: processor.kind, // Counts start with the flow, so a stopped one has none.
      height: state === 'stopped' ? undefined : 74,
      isMuted: processor.state === 'disabled',
      tone: processor.state === 'stopped' ? 'warn' : undefined,
      badge: processor.state === 'stopped' && <CircleStop aria-label="Stopped" />,
      body: state !== 'stopped' && `${short(handled(processor))} handled · ${short(rateOf(processor))}/s`,
    })),
    links: routes.map(({ from, relationship, to, count, limit }) => {
      const isFull = limit > 0 && count >= limit;
      return {
        id: JSON.stringify([to, from, relationship]),
        from,
        to,
        label: count > 0 ? `${relationship} · ${short(count)}${isFull ? ' full' : ''}` : relationship,
        labelWidth: relationship.length * 7 + 80,
        tone: isFull ? 'bad' : count > 0 ? 'warn' : undefined,
        isActive: moving.has(from) && moving.has(to),
      };
    }),
  };
}

function Log({ lines }: { lines: Flow['log'] }): ReactNode {
  if (lines.length === 0) return <Empty title="Nothing has been logged">Errors and log messages appear here.</Empty>;
  const text = lines
    .toReversed()
    .map(({ at: time, processor, text }) => `${new Date(time).toLocaleTimeString()} [${processor}] ${text}`);
  return <pre className="flow-log">{text.join('\n')}</pre>;
}

/** A flow that workflows run is stopped between their runs, which would otherwise look like a fault. */
function RunBy({ file }: { file: string }): ReactNode {
  const { definitions = [] } = useGet<'listDefinitions'>('definitions').data ?? {};
  const { usedBy = [] } = definitions.find((each) => each.file === file) ?? {};
  const workflows = new Set(definitions.filter(({ kind }) => kind === 'workflow').map(({ name }) => name));
  return (
    usedBy.length > 0 && (
      <div className="facts">
        It runs as a task, and logs in that task's run: <Uses usedBy={usedBy} workflows={workflows} />
      </div>
    )
  );
}

function LiveFlow({ flow, seenAt }: { flow: Flow; seenAt: number }): ReactNode {
  const may = useMay();
  const [tab, setTab] = useState('Log');
  const [selected, setSelected] = useState<string>();
  const [traced, setTraced] = useState('');
  const { name } = flow;
  // A queue is looked into at the processor that it leads to.
  const chosenName = selected?.startsWith('[') ? JSON.parse(selected)[0] : selected;
  const chosen = flow.processors.find((processor) => processor.name === chosenName);
  const trace = (item: string): void => {
    setTraced(item);
    setTab('Trace');
  };
  const select = (id: string | undefined): void => {
    setSelected(id);
    setTab(id === undefined ? 'Log' : 'Processor');
  };
  const tabs = [...(chosen ? ['Processor'] : []), 'Log', ...(may('operator') ? ['Dead letters', 'Trace'] : [])];
  const waiting = flow.routes.reduce((sum, { to, count }) => sum + (to === chosen?.name ? count : 0), 0);
  const actions = (
    <>
      {flow.deadLetters > 0 && <span className="badge bad">Dead letters: {flow.deadLetters.toLocaleString()}</span>}
      <FlowState state={flow.state} />
      <StartStop path={at`flows/${name}`} what="flow" isStopped={flow.state === 'stopped'} />
      {may('editor') && (
        <Link className="button" href={`/design/${flow.file}`}>
          <Pencil /> Edit
        </Link>
      )}
    </>
  );
  return (
    <Page title={name} about={flow.description} actions={actions} fills>
      <Fault error={flow.error ?? (flow.stale ? 'Its file has errors, so its last good version is running.' : null)} />{' '}
      {flow.state === 'stopped' && <RunBy file={flow.file} />}
      <div className="flow-view">
        <Canvas
          label="Processors"
          direction="down"
          {...pictureOf(flow, useRates(flow, seenAt))}
          selected={selected}
          onSelect={select}
        />
        <aside className="card stack">
          <Tabs label="About the flow" tabs={tabs} chosen={tab} onChoose={setTab} />
          {tab === 'Log' && <Log lines={flow.log} />}
          {tab === 'Dead letters' && <Items flow={name} count={flow.deadLetters} onTrace={trace} />}
          {tab === 'Trace' && <Trace flow={name} item={traced} onTrace={trace} />}
          {tab === 'Processor' && chosen && (
            <>
              <div>
                <h2>{chosen.name}</h2>
                <p className="hint">{chosen.description ?? chosen.kind}</p>
              </div>
              <div className="row">
                <FlowState state={chosen.state === 'running' ? flow.state : chosen.state} />
                {chosen.state !== 'disabled' && (
                  <StartStop
                    path={at`flows/${name}/processors/${chosen.name}`}
                    what="processor"
                    isStopped={chosen.state === 'stopped'}
                  />
                )}
              </div>
              <p>
                Since the flow started:{' '}
                {[['in', chosen.in] as const, ...Object.entries(chosen.out)]
                  .map(([way, count]) => `${count.toLocaleString()} ${way}`)
                  .join(', ')}
                .
              </p>
              {may('operator') && <Items flow={name} processor={chosen.name} count={waiting} onTrace={trace} />}
            </>
          )}
        </aside>
      </div>
    </Page>
  );
}

export default function FlowPage(): ReactNode {
  const { name = '' } = useParams();
  const query = useGet<'getFlow'>(at`flows/${name}`, { refetchInterval: 1000 });
  return <Loaded query={query}>{(flow) => <LiveFlow key={name} flow={flow} seenAt={query.dataUpdatedAt} />}</Loaded>;
}
