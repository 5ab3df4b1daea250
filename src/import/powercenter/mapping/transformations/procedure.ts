// Stored procedures. Their ports are their parameters, in order, and each database has its own way to call one.
import type { Yaml } from '../../../draft.ts';
import { schemeOf } from '../../surroundings.ts';
import type { Builder } from '../builder.ts';
import { is, isRead, type Node, type Port } from '../graph.ts';
import { addColumn, columnOf, emptyStream, type Stream, Unsupported } from '../stream.ts';
import { type PortType, typeText } from '../types.ts';

const SQL_SERVER_TYPES: Record<PortType['kind'], string> = {
  string: 'NVARCHAR(MAX)',
  integer: 'INT',
  bigint: 'BIGINT',
  decimal: 'DECIMAL',
  double: 'FLOAT',
  datetime: 'DATETIME2',
  binary: 'VARBINARY(MAX)',
};

const parametersOf = (node: Node): Port[] => node.ports.filter((port) => !is(port, 'RETURN'));
const isOutput = (port: Port): boolean => is(port, 'OUTPUT') || is(port, 'RETURN');

function databaseOf(node: Node, builder: Builder): { connection: string; scheme: string } {
  const { session, databaseType } = builder;
  const written = node.setting('Connection Information') || '$Target';
  return {
    connection: session.connection(node.overrides, written, databaseType),
    scheme: schemeOf(session.databaseType(node.overrides) ?? databaseType),
  };
}

/** SQL whose result has the `wanted` ports, named as `results` has them. It reads the inputs from `given`. */
function callSql(node: Node, scheme: string, given: Stream, wanted: Port[], results: Stream): string {
  const [name, parameters, [returned]] = [
    node.setting('Stored Procedure Name'),
    parametersOf(node),
    node.having('RETURN'),
  ];
  const outputs = parameters.filter(isOutput);
  const value = (port: Port): string => (is(port, 'INPUT') ? `?${columnOf(given, port)}?` : 'NULL');
  const variable = (port: Port): string => `@p${node.ports.indexOf(port) + 1}`;
  const select =
    wanted.length > 0 &&
    `SELECT ${wanted.map((port) => `${variable(port)} AS [${columnOf(results, port)}]`).join(', ')}`;
  const script = (...lines: (string | false)[]): string => lines.filter(Boolean).join(';\n');
  if (scheme === 'mssql') {
    const sized = ({ type }: Port): string => (type.kind === 'decimal' ? typeText(type) : SQL_SERVER_TYPES[type.kind]);
    const args = parameters.map((port) => (isOutput(port) ? `${variable(port)} OUTPUT` : value(port)));
    return script(
      ...node.ports.filter(isOutput).map((port) => `DECLARE ${variable(port)} ${sized(port)} = ${value(port)}`),
      `EXEC ${returned ? `${variable(returned)} = ` : ''}${name} ${args.join(', ')}`,
      select,
    );
  }
  const call = `${name}(${parameters.map(value).join(', ')})`;
  if (outputs.length === 0 && returned) return `SELECT ${call}${scheme === 'oracle' ? ' FROM DUAL' : ''}`;
  if (outputs.length === 0) return scheme === 'oracle' ? `BEGIN ${call}; END;` : `CALL ${call}`;
  if (scheme === 'mysql' && !returned) {
    const args = parameters.map((port) => (isOutput(port) ? variable(port) : value(port)));
    const starts = outputs.map((port) => `SET ${variable(port)} = ${value(port)}`);
    return script(...starts, `CALL ${name}(${args.join(', ')})`, select);
  }
  // PostgreSQL answers a CALL with all the outputs, under their parameters' names.
  const isAsAnswered =
    wanted.length > 1 ? wanted.every((port) => columnOf(results, port) === port.name) : wanted[0] === outputs[0];
  if (scheme === 'postgres' && !returned && (isAsAnswered || wanted.length === 0)) return `CALL ${call}`;
  throw new Unsupported(node, 'its output parameters cannot be read. Wrap it in a function, and call that.');
}

function routineCall(node: Node, wanted: Port[], args: string[], builder: Builder, suffix = ''): string {
  const [{ connection, scheme }, given] = [databaseOf(node, builder), emptyStream('')];
  const declared = node.having('INPUT').map((port) => [addColumn(given, port), typeText(port.type)]);
  const procedure = {
    connection,
    query: callSql(node, scheme, given, wanted, given),
    arguments: Object.fromEntries(declared),
    returns: wanted[0] && typeText(wanted[0].type),
  };
  return `:SP.${builder.routine(node, { procedure }, suffix)}(${args.join(', ')})`;
}

/** PROC_RESULT stands in the place of the output that the call gives, or else for what the procedure returns. */
export function calledProcedure(node: Node, written: string[], builder: Builder): string {
  const parameters = parametersOf(node);
  const at = written.findIndex((each) => /^PROC_RESULT\s*$/i.test(each));
  const args = written.filter((_, index) => index !== at);
  if (args.length !== node.having('INPUT').length)
    throw new Unsupported(node, 'a call takes several of its outputs. Call it in a sql step.');
  const output = written.length === parameters.length ? parameters[at] : undefined;
  return routineCall(node, output ? [output] : node.having('RETURN'), args, builder);
}

export function connectedProcedure(node: Node, upstream: Stream, builder: Builder): Stream {
  const inputs = node.having('INPUT');
  const stream = builder.arrive(node, inputs, upstream);
  const given = { ...stream, columns: new Map(stream.columns) };
  const wanted = node.ports.filter((port) => isOutput(port) && isRead(port));
  const [only, second] = wanted.map((port) => addColumn(stream, port));
  if (only && !second) {
    const args = inputs.map((port) => columnOf(given, port));
    return builder.computing(node, stream, { [only]: routineCall(node, wanted, args, builder, '_call') });
  }
  const { connection, scheme } = databaseOf(node, builder);
  const query = callSql(node, scheme, given, wanted, stream);
  return { ...stream, from: builder.step(node, stream.from, { sql: { connection, query } }) };
}

/** Those that run before or after the load become hooks of the session. */
export function addLoadProcedures(builder: Builder): void {
  const { session, everyNode, remarks } = builder;
  const stages = ['Source Pre', 'Target Pre', 'Source Post', 'Target Post'];
  const stageOf = (node: Node): number =>
    stages.findIndex((stage) => node.setting('Stored Procedure Type').replace('-', ' ').startsWith(stage));
  const orderOf = (node: Node): number => Number(node.setting('Execution Order'));
  const procedures = everyNode.filter((node) => node.type === 'Stored' && stageOf(node) >= 0);
  for (const node of procedures.sort((a, b) => stageOf(a) - stageOf(b) || orderOf(a) - orderOf(b))) {
    if (session.layers.length === 0)
      remarks.reasons.add(
        `${node.instance.place}: ${node.name} runs before or after the load. Import its session too.`,
      );
    const { connection, scheme } = databaseOf(node, builder);
    const call = node.setting('Call Text').replace(/;$/, '') || `${node.setting('Stored Procedure Name')}()`;
    const queries: Record<string, string> = {
      oracle: `BEGIN ${call}; END;`,
      mssql: `EXEC ${call.replace(/\((.*)\)$/s, ' $1').trim()}`,
    };
    const hook: Yaml = {
      sql: { connection, query: queries[scheme] ?? `CALL ${call}${call.endsWith(')') ? '' : '()'}` },
      on_error: /continue/i.test(session.configured('On Stored Procedure error')) ? 'continue' : undefined,
    };
    session.hooks[stageOf(node) < 2 ? 'before' : 'success'].push(hook);
  }
}
