// A component's properties as the options of its kind. The declarations say which exist, and their defaults.
import * as z from 'zod';
import type { Processor, Service } from '../../flow/processor.ts';
import { loosely } from '../../flow/spelling.ts';
import type { Imported, Yaml } from '../draft.ts';
import { NIFI_DEFAULTS } from './defaults.ts';
import type { Component } from './export.ts';
import { optionFor } from './keys.ts';
import { isLeftOut } from './left-out.ts';
import { fragmentIn } from './sql.ts';
import { type Placed, typed, type Values } from './values.ts';

/** Options that NiFi lacks, so that a user's property of the same name is not taken for one. */
const OUR_OWN = ['properties', 'connection', 'rules', 'flowfile_policy'];
const NIFI_KEY = /^([A-Z][^._]*|[a-z\d]+(-[A-Za-z\d]+)+|argumentsStrategy)$/;
const SQL_OPTION = /^(sql_(\w+_)?query|sql_statement|custom_query|additional_where_clause)$/;
const PLACE_OPTION = /directory|path$|file$|store_filename|files_to|hostname|bucket|username|url$/;
const PASSWORD_OF: Record<string, string> = {
  username: 'password',
  user_name: 'password',
  database_user: 'password',
  request_username: 'request_password',
  smtp_username: 'smtp_password',
  access_key_id: 'secret_access_key',
  proxy_username: 'proxy_password',
  keystore_filename: 'keystore_password',
  truststore_filename: 'truststore_password',
  client_id: 'client_secret',
};

const OTHER_PROOFS = ['private_key_path', 'oauth2_access_token_provider'];

/** What the flow around a component gives its options. */
export interface Surroundings {
  flow: Imported;
  values: Values;
  service(id: string, user: Placed): string;
  pool(id: string, user: Placed): string;
  cache(id: string, user: Placed): string;
  /** Whether a client's TLS service asks for no more than the system's own certificates. */
  isPlainTls(id: string, user: Placed): boolean;
  /** A proxy service, as the properties of one who names its proxy itself. Undefined if it is of another kind. */
  proxy(id: string, user: Placed): [string, string][] | undefined;
}

export function placeOf({ component: { place, name, type }, groups, source }: Placed): string {
  const path = [
    ...groups
      .slice(0, -1)
      .map((group) => group.name)
      .reverse(),
    name || type || 'funnel',
  ].join(' / ');
  return `${place || source.file}: "${path}"`;
}

export const givenProperties = ({ properties }: Component): [string, string][] =>
  Object.entries(properties).flatMap(([key, value]) => (value === null ? [] : [[key, value]]));

function isDefault(field: z.ZodType, value: string): boolean {
  const hasDefault = field instanceof z.ZodPrefault || field instanceof z.ZodDefault;
  if (!hasDefault) return false;
  const [absent, given] = [field.safeParse(undefined).data, field.safeParse(value).data];
  return String(field.def.defaultValue) === value || absent === given;
}

export function optionsOf(declaration: Processor | Service, at: Placed, around: Surroundings): Yaml {
  const { kind } = declaration;
  const { flow, values } = around;
  const fields: Record<string, z.ZodType> = declaration.options instanceof z.ZodObject ? declaration.options.shape : {};
  const names = Object.keys(fields).filter((name) => !OUR_OWN.includes(name));
  const given = new Map(Object.entries(NIFI_DEFAULTS[kind] ?? {}));
  const properties = new Map<string, unknown>();
  const needs = (reason: string) => flow.reasons.add(`${placeOf(at)}: ${reason}`);

  const written = givenProperties(at.component).flatMap((entry): [string, string][] => {
    const proxy = loosely(entry[0]) === 'proxyconfigurationservice' ? around.proxy(entry[1], at) : undefined;
    return proxy && (fields.proxy_host || proxy.length === 0) ? proxy : [entry];
  });
  for (const [key, value] of written) {
    const { displayName = '', dynamic = '' } = at.component.propertyDescriptors[key] ?? {};
    const hasOtherName = displayName !== '' && displayName !== key;
    const mayBeOwn = !fields.properties || hasOtherName || (dynamic !== 'true' && NIFI_KEY.test(key));
    const keys = mayBeOwn ? [key, displayName || key] : [];
    if (keys.some((each) => isLeftOut(kind, each, value))) continue;
    const option = keys.map((each) => optionFor(each, names)).find(Boolean);
    if (option === 'ssl_context_service' && kind === 'invoke_http' && around.isPlainTls(value, at)) continue;
    if (option) given.set(option, referenceOrText(option, key, value));
    else if (loosely(key) === 'sslcontextservice') {
      if (!around.isPlainTls(value, at)) needs('it cannot use an SSL context with stores of its own.');
    } else if (kind === 'invoke_http' && /^(request)?useragent$/.test(loosely(key))) {
      if (!value.includes('nifi.version')) properties.set('User-Agent', values.property(key, value, at));
    } else if (fields.properties && !hasOtherName && !(mayBeOwn && cannotBeUsers(kind, key)))
      properties.set(key, typed(checked('properties', values.property(key, value, at))));
    else if (value !== '')
      needs(`the property "${displayName || key}" (${values.property(key, value, at)}) is not supported.`);
  }
  // NiFi keeps the provider of a mode that is not chosen.
  if (written.some(([key, value]) => loosely(key) === 'authorizationmode' && value.startsWith('password')))
    given.delete('oauth2_access_token_provider');
  for (const [user, password] of Object.entries(PASSWORD_OF)) {
    // An export leaves passwords out.
    const hasOtherProof =
      user.includes('user') && !user.startsWith('proxy') && OTHER_PROOFS.some((each) => given.has(each));
    if (given.get(user) && fields[password] && !given.has(password) && !hasOtherProof)
      given.set(password, values.secret(password, at));
  }
  if (given.get('grant_type') === 'refresh_token' && !given.has('refresh_token'))
    given.set('refresh_token', values.secret('refresh_token', at));
  for (const name of names) {
    const isReference = declaration.services?.[name] ?? declaration.connections?.[name];
    if (!given.has(name) && !isReference && !fields[name]?.safeParse(undefined).success)
      given.set(name, values.blank(name, at));
  }
  if (given.has('private_key_path') && !given.has('private_key_passphrase'))
    flow.notes.add(`${placeOf(at)}: if its key has a passphrase, set "private_key_passphrase".`);
  const options = Object.entries(fields).flatMap(([name, field]) => {
    const value = given.get(name);
    return value === undefined || isDefault(field, value) ? [] : [[name, typed(value)]];
  });
  return { ...Object.fromEntries(options), ...(properties.size > 0 && { properties: Object.fromEntries(properties) }) };

  function referenceOrText(option: string, key: string, value: string): string {
    if (declaration.connections?.[option]) return around.pool(value, at);
    if (declaration.services?.[option]) return around.service(value, at);
    if (option === 'distributed_cache_service') return around.cache(value, at);
    return checked(option, values.property(key, value, at));
  }

  function checked(option: string, value: string): string {
    const isSql = SQL_OPTION.test(option) || (kind === 'query_record' && option === 'properties');
    const fragment = isSql && fragmentIn(value);
    if (fragment) needs(`${fragment} may hold a piece of SQL, and here it can only be a value or a table's name.`);
    const isPlain = PLACE_OPTION.test(option) && typeof fields[option]?.safeParse(value).data === 'string';
    const seesNoItem = isPlain || ('input' in declaration && declaration.input === 'none');
    let text = value;
    for (const name of values.environmentNames(value)) {
      if (seesNoItem) text = text.replaceAll(`\${${name}}`, `{env:${name}}`);
      else flow.notes.add(`${placeOf(at)}: if \${${name}} is an environment variable, write {env:${name}}.`);
    }
    if (isPlain && text.includes('${')) needs(`"${option}" takes no expression here: ${text}`);
    return text;
  }
}

/** A header or a user's metadata has no space in its name, so such a key is a property of NiFi's. */
function cannotBeUsers(kind: string, key: string): boolean {
  if (/http|s3/.test(kind) && /\s|-service$|oauth|^invokehttp-|^form-body-|^s3-|^Useragent$/i.test(key)) return true;
  if (kind.startsWith('execute_') && /\s/.test(key)) return true;
  return /database|table_fetch/.test(kind) && !/^initial\.maxvalue\./.test(key);
}
