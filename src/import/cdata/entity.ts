/** Version 2 of the API spells names its own way, and gives some of them other words. */
const SAME_AS: Record<string, string> = {
  sourceconnection: 'source',
  sourceconnectionname: 'source',
  sourcename: 'source',
  destinationconnection: 'destination',
  destinationconnectionname: 'destination',
  destinationname: 'destination',
  connectionname: 'connection',
  schedule: 'scheduled',
  scheduleenabled: 'scheduled',
  cron: 'scheduledcron',
  schedulecron: 'scheduledcron',
  sendemail: 'sendemailnotification',
  emailto: 'notifyemailto',
  emailsubject: 'notifyemailsubject',
  truncatetable: 'truncatetabledata',
};
/** Groups whose members mean nothing without the group's name. */
const NAMING = /^(source|destination|connection|schedule)/i;

function simple(written: string): string {
  const key = written.toLowerCase().replace(/[-_ ]/g, '');
  return Object.hasOwn(SAME_AS, key) ? (SAME_AS[key] as string) : key;
}

function flattened(fields: object, prefix = ''): [string, unknown][] {
  return Object.entries(fields).flatMap(([key, value]): [string, unknown][] =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? flattened(value, NAMING.test(key) ? `${key}_` : prefix)
      : [[prefix + key, value]],
  );
}

/** One object of the API. It knows which fields were asked for, so that the rest can be reported. */
export class Entity {
  private readonly fields: Map<string, [written: string, value: unknown]>;
  private readonly asked = new Set<string>();

  constructor(
    readonly place: string,
    fields: object,
  ) {
    this.fields = new Map(flattened(fields).map(([key, value]) => [simple(key), [key, value]]));
  }

  value(name: string): unknown {
    this.asked.add(simple(name));
    return this.fields.get(simple(name))?.[1];
  }

  /** The first of these that is not empty. */
  text(...names: string[]): string {
    return names.map((name) => String(this.value(name) ?? '').trim()).find(Boolean) ?? '';
  }

  flag(name: string, usual = false): boolean {
    return this.text(name) ? /^(true|1|yes)$/i.test(this.text(name)) : usual;
  }

  queries(): string[] {
    const numbered = [...this.fields.keys()].filter((key) => /^query#\d+$/.test(key));
    const listed = ['Queries', 'Query#', 'Tasks'].flatMap((name) => this.value(name) ?? []);
    return [
      ...numbered.sort((a, b) => Number(a.slice(6)) - Number(b.slice(6))).map((key) => this.text(key)),
      ...listed.map((each) => (typeof each === 'object' ? queryOf(new Entity(this.place, each)) : String(each))),
    ].filter(Boolean);
  }

  unasked(): string[] {
    return [...this.fields]
      .filter(([key, [, value]]) => !this.asked.has(key) && !/^(false|0|)$/i.test(String(value ?? '')))
      .map(([, [written]]) => written);
  }
}

export function queryOf(task: Entity): string {
  const table = task.text('Table', 'TableName');
  return task.text('Query') || (table && `REPLICATE [${table.replaceAll(']', ']]')}]`);
}
