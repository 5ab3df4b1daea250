// What a few kinds need beyond their properties, one by one.
import { BadCall } from '../../common/failure.ts';
import type { Yaml } from '../draft.ts';
import { type Element, readXml } from '../xml.ts';
import { placeOf, type Surroundings } from './options.ts';
import type { Placed } from './values.ts';

const ARGUMENT = /^command\.argument\.(\d+)$/;

/** UpdateAttribute's advanced rules are XML inside the export. */
function rulesOf(at: Placed, { values, flow }: Surroundings): Yaml {
  const { annotationData } = at.component;
  if (!annotationData.trim()) return {};
  const text = (element: Element, tag: string): string => element.first(tag)?.text ?? '';
  try {
    const criteria = readXml({ path: 'Its rules', bytes: Buffer.from(annotationData.trim()) });
    const rules = criteria.all('rules').map((rule) => ({
      name: text(rule, 'name'),
      conditions: rule.all('conditions').map((each) => values.property('', text(each, 'expression'), at)),
      actions: Object.fromEntries(
        rule.all('actions').map((each) => {
          const attribute = text(each, 'attribute');
          return [attribute, values.property(attribute, text(each, 'value'), at)];
        }),
      ),
    }));
    if (rules.length === 0) return {};
    return { rules, ...(text(criteria, 'flowFilePolicy') === 'USE_ORIGINAL' && { flowfile_policy: 'USE_ORIGINAL' }) };
  } catch (error) {
    if (!(error instanceof BadCall)) throw error;
    flow.reasons.add(`${placeOf(at)}: its advanced rules are not whole XML.`);
    return {};
  }
}

function numberedArguments(options: Yaml, { component: { properties } }: Placed): Yaml {
  const entries = Object.entries(options.properties ?? {});
  const numbered = entries
    .filter(([key]) => ARGUMENT.test(key))
    .sort(([a], [b]) => Number(ARGUMENT.exec(a)?.[1]) - Number(ARGUMENT.exec(b)?.[1]));
  if (!/dynamic/i.test(properties.argumentsStrategy ?? properties['Command Arguments Strategy'] ?? '')) return {};
  return {
    command_arguments: numbered.map(([, value]) => value),
    properties: Object.fromEntries(entries.filter(([key]) => !ARGUMENT.test(key))),
  };
}

/** ConsumePOP3 has no property for TLS, so its users set JavaMail's. */
function asksForTls({ component: { properties } }: Placed): boolean {
  return Boolean(properties['mail.pop3.socketFactory.class'] ?? properties['mail.pop3.ssl.enable']);
}

/** A reader that infers always reads a header, and a preset overrides the characters. */
function csvChanges(options: Yaml): Yaml {
  const hasSchema = /^schema-(name|text)/.test(String(options.schema_access_strategy));
  const overridden = [
    'value_separator',
    'quote_character',
    'escape_character',
    'trim_fields',
    'null_string',
    'comment_marker',
  ];
  return {
    ...(!hasSchema && { treat_first_line_as_header: undefined }),
    ...(options.csv_format !== undefined && Object.fromEntries(overridden.map((option) => [option, undefined]))),
  };
}

/** NiFi keeps the settings of the schema strategies that are not chosen, and here they would choose one. */
function schemaChanges({ schema_access_strategy: strategy }: Yaml, kind: string): Yaml {
  if (!/_(reader|writer)$|^validate_record$/.test(kind)) return {};
  return {
    ...(/^(infer|inherit|embedded|reader)-/.test(String(strategy)) && { schema_access_strategy: undefined }),
    ...(!/^schema-name/.test(String(strategy)) && { schema_registry: undefined }),
    ...(strategy !== 'schema-text-property' && { schema_text: undefined }),
  };
}

export function adjusted(kind: string, options: Yaml, at: Placed, around: Surroundings): Yaml {
  const note = (text: string) => around.flow.notes.add(`${placeOf(at)}: ${text}`);
  if (options.hostname === '0.0.0.0') note('as in NiFi, it listens on every interface, with no login.');
  if (options.strict_host_key_checking === false) note("as in NiFi, it does not check the server's key.");
  if (kind.includes('excel')) note('its CSV quotes a value that holds a separator, and does not trim values.');
  if (kind === 'put_mongo_record') note('it stores dates as ISO text.');
  const { properties } = at.component;
  if (
    /_record$/.test(kind) &&
    (properties['dbf-user-logical-types'] ?? properties['Use Avro Logical Types']) === 'false'
  )
    note('decimals and dates keep their types, where NiFi made them text.');
  const all = {
    ...options,
    ...(!options.ssl_context_service && { client_authentication: undefined }),
    ...schemaChanges(options, kind),
    ...(kind === 'consume_pop3' && asksForTls(at) && { use_ssl: undefined }),
    ...(kind === 'update_attribute' && rulesOf(at, around)),
    ...(kind === 'execute_stream_command' && numberedArguments(options, at)),
    ...(/^csv_(reader|record_set_writer)$/.test(kind) && csvChanges(options)),
  };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
}
