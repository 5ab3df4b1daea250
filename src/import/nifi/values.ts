// A property's text: its parameters, its variables and its passwords.
import { type Draft, freshName, type Imported, plainName, type Yaml } from '../draft.ts';
import { type Component, type Group, groupsOf, type NifiExport, type Parameter } from './export.ts';

const PARAMETER = /(#+)\{\s*(['"]?)([^{}]*?)\2\s*\}/g;
const SUBJECT = /(?<!\$)\$\{\s*(['"]?)([^\s${}()[\],:;'"][^${}()[\],:;'"]*?)\1\s*(\}|:)/g;
const SENSITIVE =
  /(passw(or)?d|passphrase|secret|(secret|access|api|private|account)[ ._-]?key|token|authorization|\bpwd)$/i;
const ONLY_REFERENCE = /^(\w+ )?[#$]\{.*\}$/s;

/** A component and the groups around it, innermost first. */
export interface Placed {
  component: Component;
  groups: Group[];
  source: NifiExport;
}

/** Text that YAML would show in quotes, as the number or flag that it spells. */
export function typed(text: string): string | number | boolean {
  if (text === 'true' || text === 'false') return text === 'true';
  return /^(0|[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

export class Values {
  /** Those that are used, all at the top of the flow. Two of one name but different contexts get a number. */
  readonly parameters: Yaml = {};
  /** The names of those that have no value. */
  readonly blanks: string[] = [];
  private readonly lacking = new Map<Component, string[]>();
  private readonly names = new Map<string, string>();
  private readonly taken = new Set<string>();
  /** Two components of one name must not share a secret. */
  private readonly owners = new Map<Component, string>();
  private readonly ownerNames = new Set<string>();
  private readonly attributes: Set<string>;

  constructor(
    root: Group,
    private readonly draft: Draft,
    private readonly flow: Imported,
  ) {
    const setters = groupsOf(root).flatMap(({ processors }) => processors.filter(({ type }) => !/^Route/.test(type)));
    this.attributes = new Set(setters.flatMap(({ properties }) => Object.keys(properties)));
  }

  property(key: string, value: string, at: Placed): string {
    const isSensitive = SENSITIVE.test(key) || at.component.propertyDescriptors[key]?.sensitive === 'true';
    const isSecret =
      /^enc\{/.test(value) || (isSensitive && !/^(true|false|)$/.test(value) && !ONLY_REFERENCE.test(value));
    if (isSecret) return this.secret(key, at);
    return this.plain(this.withVariables(this.withParameters(value, at, isSensitive), at), () =>
      this.secret('password', at),
    );
  }

  secret(key: string, { component }: Placed): string {
    const owner = this.owners.get(component) ?? freshName(plainName(component.name), this.ownerNames);
    this.owners.set(component, owner);
    return this.draft.secret(this.flow.name, owner, key);
  }

  /** A parameter for an option that is required, and that the export leaves blank. */
  blank(option: string, { component }: Placed): string {
    const name = freshName(plainName(`${component.name}_${option}`), this.taken);
    this.parameters[name] = { required: true };
    this.blanks.push(name);
    this.lacking.set(component, [...(this.lacking.get(component) ?? []), name]);
    return `#{${name}}`;
  }

  /** The flow can run without the blanks of a processor that does not. */
  excuse(component: Component): void {
    for (const name of this.lacking.get(component) ?? [])
      this.parameters[name] = { description: 'Needed once its processor is no longer disabled.' };
  }

  /** With its parameters and variables filled in, for what stands outside the flow. */
  resolved(value: string, at: Placed): string {
    return value
      .replace(PARAMETER, (all, _signs, _quote, name: string) => {
        const found = parameterOf(name, at);
        return found?.sensitive === 'true' ? this.draft.secret(this.flow.name, name) : (found?.value ?? all);
      })
      .replace(/\$\{([^{}:]+)\}/g, (all, name: string) => variableOf(name, at) ?? all);
  }

  /** The names that `value` reads which look like environment variables, and which the flow does not set. */
  environmentNames(value: string): string[] {
    const names = Array.from(value.matchAll(SUBJECT), ([, , name = '']) => name);
    return names.filter((name) => /^[A-Z][A-Z\d_]{2,}$/.test(name) && !this.attributes.has(name));
  }

  private plain(value: string, password: () => string): string {
    return this.draft
      .moved(value, /^\s*([A-Za-z]:[\\/]|\\\\\w+\\)/.test(value) ? this.flow : { notes: new Set() })
      .replace(/(?<=\w:\/\/[^\s/:@]{1,200}:)[^\s/@{}]+(?=@)|(?<=[?&;]password=)[^\s&;{}]+(?![^\s&;])/gi, password);
  }

  private withParameters(value: string, at: Placed, isSensitive: boolean): string {
    return value.replace(PARAMETER, (all, signs: string, quote: string, name: string) => {
      if (signs.length % 2 === 0) return all;
      const found = parameterOf(name, at) ?? { name, description: '', sensitive: '' };
      return `${signs}{${quote}${this.declare(isSensitive ? { ...found, sensitive: 'true' } : found)}${quote}}`;
    });
  }

  /** An attribute hides a variable of its name. */
  private withVariables(value: string, at: Placed): string {
    return value.replace(SUBJECT, (all, quote: string, name: string, next: string, index: number) => {
      const found = variableOf(name, at);
      if (found === undefined) return all;
      const variable = { name, value: found.replaceAll('${', () => '$${'), description: '', sensitive: '' };
      const reference = `#{${this.declare(variable)}}`;
      if (this.attributes.has(name)) return `\${${quote}${name}${quote}:replaceNull(${reference})${next}`;
      return next === ':' || value.endsWith('${', index) ? `\${${reference}${next}` : reference;
    });
  }

  private declare({ name, value, description, sensitive }: Parameter): string {
    const isSecret = sensitive === 'true' || SENSITIVE.test(name);
    const identity = JSON.stringify([name, value, isSecret]);
    const known = this.names.get(identity);
    if (known) return known;
    const given = freshName(name, this.taken);
    this.names.set(identity, given);
    const text = isSecret
      ? this.draft.secret(this.flow.name, given)
      : typeof value === 'string'
        ? this.plain(value, () => this.draft.secret(this.flow.name, given, 'password'))
        : undefined;
    if (text === undefined) this.blanks.push(given);
    const held = text === undefined ? { required: true } : { default: typed(text) };
    this.parameters[given] = { description: description || undefined, ...held };
    return given;
  }
}

function variableOf(name: string, { groups }: Placed): string | undefined {
  return groups.find(({ variables }) => Object.hasOwn(variables, name))?.variables[name];
}

/** A context's own values win, then those that it inherits, in their order. */
function parameterOf(name: string, { groups, source }: Placed): Parameter | undefined {
  const seen = new Set<string>();
  const within = (contextName: string): Parameter[] => {
    const context = source.parameterContexts.find((each) => each.name === contextName);
    if (!context || seen.has(contextName)) return [];
    seen.add(contextName);
    return [...context.parameters, ...context.inheritedParameterContexts.flatMap(within)];
  };
  return within(groups[0]?.parameterContextName ?? '').find((each) => each.name === name);
}
