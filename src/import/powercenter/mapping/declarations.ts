// The parameters and variables of a mapping or a mapplet.
import type { Yaml } from '../../draft.ts';
import { isYes, nameOf } from '../repository.ts';
import { splicedType, useOf, variableOf } from '../variables.ts';
import type { Builder } from './builder.ts';

const SQL_KEYS = ['query', 'where', 'pre_sql', 'post_sql', 'update_sql'];
const COMPUTING = /^(expression|filter|route|aggregate|update_strategy|transaction)$/;

const sqlIn = (places: Yaml[]): string[] =>
  places.flatMap((place) => SQL_KEYS.map((key) => place[key])).filter((text) => typeof text === 'string');

/** A session parameter is always a value. Where it was pasted into SQL as a name or code, a parameter takes it over. */
function pastedParameters(places: Yaml[]): Yaml {
  const parameters: Yaml = {};
  for (const name of new Set(
    sqlIn(places)
      .join(' ')
      .match(/(?<!\$)\$Param\w*/gi),
  )) {
    const type = splicedType(name, { sql: sqlIn(places), shell: [] });
    const uses = new RegExp(`(?<!\\$)${useOf(name)}`, 'gi');
    if (!type || !sqlIn(places).some((text) => text.search(uses) >= 0)) continue;
    parameters[name.slice(1)] = { type, default: name };
    for (const place of places)
      for (const key of SQL_KEYS)
        if (typeof place[key] === 'string') place[key] = place[key].replace(uses, () => `$${name}`);
  }
  return parameters;
}

export function declarationsOf({ graph, steps, remarks, session, site }: Builder): Yaml {
  const bodies = Object.values(steps).flatMap((step) => Object.entries(step));
  const places = bodies.map(([, body]): Yaml => Object(body));
  const pasted = pastedParameters(places);
  const sql = sqlIn(places);
  const declared = graph.holder.all('MAPPINGVARIABLE');
  const own = new Set(declared.map((each) => nameOf(each).toLowerCase()));
  session.sql.push(
    ...sql.map((text) => text.replace(/\$\$\w+/g, (name) => (own.has(name.toLowerCase()) ? '0' : name))),
  );
  const isComputedWith = (name: string): boolean =>
    bodies.some(([kind, body]) => COMPUTING.test(kind) && JSON.stringify(body).toLowerCase().includes(name));
  const sections: Record<'parameters' | 'variables', Yaml> = { parameters: pasted, variables: {} };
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
