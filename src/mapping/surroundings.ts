// What a mapping is given by the session, or the preview, that runs it.
import type { ConnectionSettings, WorkContext } from '../connectors/connector.ts';
import type { Reference } from '../language/expression/index.ts';
import type { Syntax, Template } from '../language/template.ts';
import type { Value } from '../language/value.ts';

/** Values come with their secrets revealed. */
export interface Outside {
  timeZone: string;
  /** What --param or a parameter file says, by a key in lower case such as `$$day` or `$inputfile1`. */
  given(key: string): Value | undefined;
  /** A name that the mapping does not declare. It throws if there is no value. */
  read(reference: Reference): Value;
  template(text: string, syntax: Syntax): Template;
}

/** What is kept between runs. */
export interface Memory {
  /** The session's variables as its last good run left them, by name in lower case. */
  readVariables(): Promise<Map<string, Value>>;
  saveVariables(values: Map<string, Value>): Promise<void>;
  /** Durably replaces a counter, with no other change in between. `next` may be called again. */
  advance(counter: string, next: (saved: bigint | undefined) => bigint): Promise<void>;
}

export interface Surroundings extends WorkContext, Outside {
  connection(name: string): ConnectionSettings;
  memory: Memory;
  mask(text: string): string;
}
