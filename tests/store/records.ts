const definition = { hash: 'h', files: [{ path: 'w.yaml', text: 'workflow: w' }] };

export const newRun = (id, more = {}) => ({ id, workflow: 'w', createdAt: 1, definition, facts: { id }, ...more });

export const entry = (text, task = 't') => ({ task, attempt: 1, at: 1, text });

export function change(run, more = {}) {
  return {
    run,
    summary: { status: 'STARTED', startedAt: 1 },
    states: [],
    logs: [],
    processes: [],
    answered: [],
    ...more,
  };
}
