// What the server says of a draft.
import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useMemo, useState } from 'react';
import { type Answer, at, call } from '../api.ts';
import type { Problem } from './forms/context.ts';
import { memberAt, pathAt, read, type Written } from './yaml/read.ts';

const QUIET = 300;

/** The checks tell how to mend the YAML. These say the same of the forms. */
const FIXES: [RegExp, string][] = [
  [/^Write "from: /, 'Choose under "Takes rows from", or drag a link to it.'],
  [/^Name it in a "from"/, 'Link it to another step, or delete it.'],
  [/^Add ".*: end" under its "routes"/, 'Choose where it goes, under "Routes".'],
  [/^Add ("tasks:" with|some under ")/, 'Add one from the palette.'],
  [/^Add "\w+:" to it/, 'Fill it in.'],
  [/^Add a step with "from/, 'Add a target from the palette, and link to it.'],
  [/^Add "tables: \[/, 'Choose its tables, or write a query.'],
];

export type Outputs = Answer<'listOutputs'>['outputs'];

function useSettled(text: string): string {
  const [settled, settle] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => settle(text), QUIET);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** Under "definitions", it is asked again when another file changes. */
function useAsked<Id extends 'validateFile' | 'listOutputs'>(
  route: string,
  file: string,
  text: string,
  enabled = true,
): UseQueryResult<Answer<Id> & { text: string }> {
  return useQuery({
    queryKey: ['definitions', route, file, text],
    queryFn: async ({ signal }) => ({ ...(await call<Id>('POST', route + at`?path=${file}`, { text }, signal)), text }),
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled,
  });
}

export function offsetIn(text: string, { line, column }: Problem['at']): number {
  const lineStart = text.split('\n', line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  return Math.min(lineStart + column - 1, text.length);
}

function forForms(problem: Problem, text: string, root: Written | undefined): Problem {
  const offset = offsetIn(text, problem.at);
  const found = root ? pathAt(root, offset) : [];
  // A map's place is that of its first key, which is not meant unless it is named.
  const meansMap =
    root && memberAt(root, found.slice(0, -1))?.value.start === offset && !problem.cause.includes(`"${found.at(-1)}"`);
  const path = meansMap ? found.slice(0, -1) : found;
  const empty = /^(".*") must be .*, not empty\.$/.exec(problem.cause)?.[1];
  if (empty) return { ...problem, path, cause: `${empty} is empty.`, fix: 'Fill it in.' };
  return { ...problem, path, fix: FIXES.find(([pattern]) => pattern.test(problem.fix))?.[1] ?? problem.fix };
}

export interface Checks {
  problems: Problem[];
  /** They are those of the text as it is now. */
  isCurrent: boolean;
  error: Error | null;
}

export function useChecks(file: string, text: string): Checks {
  const { data, error } = useAsked<'validateFile'>('validate', file, useSettled(text));
  const problems = useMemo(() => {
    const root = data?.problems.length ? read(data.text)?.root : undefined;
    return (data?.problems ?? []).map((problem) =>
      problem.at.file === file ? forForms(problem, data?.text ?? '', root) : problem,
    );
  }, [data, file]);
  return { problems, isCurrent: data?.text === text, error };
}

/** The named outputs of a flow's processors or a mapping's steps. */
export function useOutputs(
  file: string,
  text: string,
  enabled: boolean,
): { outputs: Outputs; isCurrent: boolean; error: Error | null } {
  const { data, error } = useAsked<'listOutputs'>('outputs', file, useSettled(text), enabled);
  return { outputs: data?.outputs ?? [], isCurrent: data?.text === text, error };
}
