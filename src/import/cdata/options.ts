// A job's settings, as options of its statements.
import type { Entity } from './entity.ts';

const SWITCHES = ['DropTable', 'TruncateTableData', 'AutoTruncateStrings', 'SkipDeleted'];
const VALUES = ['IncrementalCheckColumns', 'ReplicateStartDate', 'ReplicateEndDate', 'DeletionBehavior'];

export function optionsOf(job: Entity, type: string): Map<string, string> {
  const others = job.text('OtherCacheOptions').matchAll(/(\w+)\s*=\s*(?:'([^']*)'|"([^"]*)"|([^,;]*))/g);
  const hasWindows = job.text('ReplicateStartDate') !== '';
  const options: [string, string][] = [
    ...SWITCHES.map((name): [string, string] => [name.replace(/Data$/, ''), job.flag(name) ? 'true' : '']),
    ...[...VALUES, ...(hasWindows ? ['ReplicateInterval', 'ReplicateIntervalUnit'] : [])].map(
      (name): [string, string] => [name, job.text(name)],
    ),
    ['AlterSchema', job.flag('AlterSchema', true) ? '' : 'false'],
    ['CommandTimeout', job.text('CommandTimeout').replace(/^(0|300)$/, '')],
    ['Mode', /^7$|ChangeDataCapture/i.test(type) ? 'cdc' : ''],
    ...Array.from(others, ([, name = '', ...values]): [string, string] => [name, values.join('').trim()]),
  ];
  return new Map(options.filter(([, value]) => value !== ''));
}
