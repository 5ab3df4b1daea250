// What an operator can do to a run.
import { CircleStop, Megaphone, OctagonX, StepForward } from 'lucide-react';
import type { ReactNode } from 'react';
import { at, call } from '../api.ts';
import { Ask } from '../ui/action.tsx';
import { Field } from '../ui/field.tsx';
import type { LiveRun } from './live.ts';

export function Controls({
  run: { id, live, status, interrupted },
  events,
}: {
  run: LiveRun;
  events: string[];
}): ReactNode {
  if (status === 'SUCCEEDED') return null;
  return (
    <>
      {events.length > 0 && (
        <Ask
          button={
            <>
              <Megaphone /> Raise an event
            </>
          }
          title="Raise an event"
          verb="Raise"
          act={({ event = '' }) => call('POST', at`runs/${id}/events/${event}`)}
        >
          <Field label="Event" hint={live ? 'The tasks that wait for it go on.' : 'It counts once the run is resumed.'}>
            <select name="event">
              {[...new Set(events)].map((event) => (
                <option key={event}>{event}</option>
              ))}
            </select>
          </Field>
        </Ask>
      )}
      {(live || interrupted) && (
        <Ask
          button={
            <>
              <CircleStop /> Stop
            </>
          }
          title="Stop this run?"
          verb="Stop"
          act={() => call('POST', at`runs/${id}/stop`)}
        >
          <p>Its tasks are asked to end, and no others start. It can be resumed later.</p>
        </Ask>
      )}
      {live && (
        <Ask
          button={
            <>
              <OctagonX /> Abort
            </>
          }
          look="danger"
          title="Abort this run?"
          verb="Abort"
          act={() => call('POST', at`runs/${id}/abort`)}
        >
          <p>Its tasks are killed at once, with no time to tidy up. It can be resumed later.</p>
        </Ask>
      )}
      {!live && (
        <Ask
          button={
            <>
              <StepForward /> Resume
            </>
          }
          look="primary"
          title="Resume this run"
          verb="Resume"
          act={({ corrected }) => call('POST', at`runs/${id}/resume`, { corrected: corrected === 'on' })}
        >
          <p>Tasks that have succeeded are kept. The others run, with the same variables.</p>
          <label className="choice">
            <input type="checkbox" name="corrected" />
            <span>
              Use the corrected definition
              <small>Takes the files as they are now, and not as they were when the run started.</small>
            </span>
          </label>
        </Ask>
      )}
    </>
  );
}
