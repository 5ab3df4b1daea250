// Other products' exports, each one large object where real ones are many small.
import { times } from './cases.ts';

const tag = (name: string, attributes: object, ...children: string[][]): string => {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${value}"`);
  return `<${name}${written.join('')}>${children.flat().join('\n')}</${name}>`;
};

/** A workflow of `size` commands, and a mapping of `size` ports that pass through 20 expressions. */
function powercenter(size: number): string {
  const fields = (kind: string, more = (_: string) => ({})) =>
    times(size, (n) => tag(kind, { NAME: `c${n}`, DATATYPE: 'string', PRECISION: 20, SCALE: 0, ...more(`c${n}`) }));
  const file = (kind: string, NAME: string) =>
    tag(
      kind,
      { NAME, DATABASETYPE: 'Flat File' },
      [tag('FLATFILE', { DELIMITED: 'YES', DELIMITERS: ',' })],
      fields(`${kind}FIELD`),
    );
  const instance = (NAME: string, TYPE: string) => tag('INSTANCE', { NAME, TYPE, TRANSFORMATION_NAME: NAME });
  const links = (FROMINSTANCE: string, TOINSTANCE: string) =>
    times(size, (n) => tag('CONNECTOR', { FROMINSTANCE, TOINSTANCE, FROMFIELD: `c${n}`, TOFIELD: `c${n}` }));
  const steps = times(21, (n) => [
    tag(
      'TRANSFORMATION',
      { NAME: `t${n}`, TYPE: n > 0 ? 'Expression' : 'Source Qualifier' },
      fields('TRANSFORMFIELD', (EXPRESSION) => ({ PORTTYPE: 'INPUT/OUTPUT', EXPRESSION })),
    ),
    instance(`t${n}`, 'TRANSFORMATION'),
    ...links(n > 0 ? `t${n - 1}` : 'rows', `t${n}`),
  ]);
  const tasks = times(size, (n) => [
    tag('TASK', { NAME: `k${n}`, TYPE: 'Command' }, [
      tag('VALUEPAIR', { NAME: 'one', VALUE: `echo ${n}`, EXECORDER: 1 }),
    ]),
    tag('TASKINSTANCE', { NAME: `k${n}`, TASKNAME: `k${n}`, TASKTYPE: 'Command', REUSABLE: 'NO' }),
    tag('WORKFLOWLINK', { FROMTASK: n > 0 ? `k${n - 1}` : 'Start', TOTASK: `k${n}`, CONDITION: '' }),
  ]);
  const objects = [
    file('SOURCE', 'rows'),
    file('TARGET', 'result'),
    tag(
      'MAPPING',
      { NAME: 'm' },
      [instance('rows', 'SOURCE'), instance('result', 'TARGET')],
      ...steps,
      links('t20', 'result'),
    ),
    tag(
      'WORKFLOW',
      { NAME: 'w' },
      [tag('TASKINSTANCE', { NAME: 'Start', TASKNAME: 'Start', TASKTYPE: 'Start' })],
      ...tasks,
    ),
  ];
  return tag('POWERMART', {}, [tag('REPOSITORY', { NAME: 'R' }, [tag('FOLDER', { NAME: 'F' }, objects)])]);
}

function nifi(size: number): string {
  const processors = times(size, (n) => ({
    identifier: `p${n}`,
    name: 'Update',
    type: `org.apache.nifi.${n > 0 ? 'UpdateAttribute' : 'GenerateFlowFile'}`,
    properties: { [`a${n}`]: `\${filename:toUpper()}` },
    autoTerminatedRelationships: n === size - 1 ? ['success'] : [],
  }));
  const connections = times(size - 1, (n) => ({
    source: { id: `p${n}` },
    destination: { id: `p${n + 1}` },
    selectedRelationships: ['success'],
  }));
  return JSON.stringify({ flowContents: { name: 'long', processors, connections } });
}

function cdata(size: number): string {
  const value = [
    ...['shop', 'house'].map((Name) => ({
      Name,
      ProviderName: 'CData SQLite',
      ConnectionString: `Data Source=${Name}.db`,
    })),
    ...times(size, (n) => ({ JobName: `job ${n}`, JobId: `a${n}`, Source: 'shop', Destination: 'house' })),
    ...times(size * 5, (n) => ({
      JobName: `job ${n % size}`,
      Index: String(n),
      Query: `REPLICATE [t${n}] SELECT * FROM [t${n}]`,
    })),
  ];
  return JSON.stringify({ value });
}

export const exportOf = {
  powercenter: (size: number) => ['export.xml', powercenter(size)],
  nifi: (size: number) => ['nifi.json', nifi(size)],
  cdata: (size: number) => ['cdata.json', cdata(size)],
};
