import { createContext, use } from 'react';
import type { Answer } from '../../api.ts';
import type { Data, Entries, Path } from '../yaml/data.ts';

export type Declarations = Answer<'listComponents'>;
export type Declared = Declarations['tasks'][number];
export type Definition = Answer<'listDefinitions'>['definitions'][number];
/** With no path, it lies in another file. */
export type Problem = Answer<'validateFile'>['problems'][number] & { path?: Path };

/** The open file, and the project around it. */
export interface Design {
  file: string;
  text: string;
  data: Entries;
  isSaved: boolean;
  problems: Problem[];
  declarations: Declarations;
  definitions: Definition[];
  connections: Answer<'listConnections'>['connections'];
  change(data: Data): void;
  /** Shows the graph that the map at this path holds. */
  open(scope: Path): void;
}

export const DesignContext = createContext<Design | undefined>(undefined);
export const useDesign = (): Design => use(DesignContext) as Design;

/** What every control is given. */
export interface Slot {
  /** In the file, as if nothing were written in its short form. */
  path: Path;
  label: string;
  value: Data | undefined;
  /** Shown faintly while there is no value. */
  hint?: Data;
  /** The component whose option it is. */
  owner?: Declared;
  /** Its key is a name of the user's, and says nothing of what it holds. */
  isUserNamed?: boolean;
  id?: string;
  /** With no value, it is removed. */
  onChange(value: Data | undefined): void;
}

const ACRONYMS = /\b(sql|http|url|json|csv|xml|html|oidc|ca|id|mb|s3|sftp|smtp|mime|xpath)\b/g;

/** `on_error` reads "On error". */
export function labelOf(key: string): string {
  const words = key.replaceAll('_', ' ').replace(ACRONYMS, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const declaredAs = (list: Declared[], kind: string | undefined): Declared | undefined =>
  list.find((each) => each.kind === kind);

/** The kind that a task, step, processor or service has among its keys. */
export const kindIn = (entries: Entries, list: Declared[]): string | undefined =>
  [...entries.keys()].find((key) => declaredAs(list, key));
