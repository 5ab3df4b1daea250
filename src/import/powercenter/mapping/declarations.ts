// The parameters and variables of a mapping or a mapplet.
import type { Yaml } from '../../draft.ts';
import { isYes, nameOf } from '../repository.ts';
import { variableOf } from '../variables.ts';
import type { Builder } from './builder.ts';

const SQL_KEYS = ['query', 'where', 'pre_sql', 'post_sql', 'update_sql'];
const COMPUTING = /^(expression|filter|route|aggregate|update_strategy|transaction)$/;

export function declarationsOf({ graph, steps, remarks, session, site }: Builder): Yaml {
  const bodies = Object.values(steps).flatMap((step) => Object.entries(step));
  const sql = bodies
    .flatMap(([, body]) => SQL_KEYS.map((key) => Object(body)[key]))
    .filter((text) => typeof text === 'string');
  const declared = graph.holder.all('MAPPINGVARIABLE');
  const own = new Set(declared.map((each) => nameOf(each).toLowerCase()));
  session.sql.push(
    ...sql.map((text) => text.replace(/\$\$\w+/g, (name) => (own.has(name.toLowerCase()) ? '0' : name))),
  );
  const isComputedWith = (name: string): boolean =>
    bodies.some(([kind, body]) => COMPUTING.test(kind) && JSON.stringify(body).toLowerCase().includes(name));
  const sections: Record<'parameters' | 'variables', Yaml> = { parameters: {}, variables: {} };
  for (const element of declared) {
    const [name, declaration] = variableOf(element, { sql, shell: [] }, site);
    if (isYes(element.get('ISEXPRESSIONVARIABLE')) && isComputedWith(`$$${name.toLowerCase()}`)) {
      remarks.reasons.add(
        `${element.place}: the value of $$${name} is read as an expression. Write that expression in its place.`,
      );
    }
    const keeps = /^(MAX|MIN)$/.exec(element.get('AGGFUNCTION'))?.[0].toLowerCase();
    if (isYes(element.get('ISPARAM'))) sections.parameters[name] = declaration;
    else sections.variables[name] = { ...declaration, keeps };
  }
  return sections;
}
