// Event and variable scripts. Their api:set lines carry over, and anything else is reported.
import { BadCall } from '../../common/failure.ts';
import { type Draft, type Imported, isSecretName, type Yaml } from '../draft.ts';
import { type Element, readXml } from '../xml.ts';

const INERT = /^api:(push|info)$/i;
const MOMENT = /^\[\s*(?:null|_|''|"")?\s*\|\s*(?:now|date)(?:\(\s*(?:'([^']*)'|"([^"]*)")?\s*\))?\s*\]$/i;
const DATE_PARTS: Record<string, string> = {
  yyyy: 'YYYY',
  MM: 'MM',
  dd: 'DD',
  HH: 'HH24',
  mm: 'MI',
  ss: 'SS',
  T: '"T"',
};

const quoted = (text: string): string => `'${text.replaceAll("'", "' || CHR(39) || '")}'`;

/** Text in brackets is code. Of that, only the present moment has an expression. */
function expressionOf(value: string): string | undefined {
  const parts = value.split(/((?<!\\)\[[^\]]*\])/).map((part, at) => {
    if (at % 2 === 0) return part && quoted(part.replace(/\\([[\]])/g, '$1'));
    const found = MOMENT.exec(part);
    const pieces = (found?.[1] ?? found?.[2] ?? 'yyyy-MM-ddTHH:mm:ss').match(/([A-Za-z])\1*|[^A-Za-z]/g) ?? [];
    const format = pieces.map((piece) => (/^[-/:. ]$/.test(piece) ? piece : DATE_PARTS[piece]));
    return found && !format.includes(undefined) ? `TO_CHAR(SYSDATE, '${format.join('')}')` : undefined;
  });
  return parts.includes(undefined) ? undefined : parts.filter(Boolean).join(' || ') || "''";
}

function stepsOf(script: string, place: string, { reasons }: Imported): Element[] {
  try {
    const root = readXml({ path: place, bytes: Buffer.from(`<api:script>${script}</api:script>`) });
    if (root.children.length === 0 && root.text.trim()) reasons.add(`${place} is not APIScript. Write it as a hook.`);
    const opened = (step: Element): Element[] =>
      step.tag === 'api:script' && step.children.length > 0 ? step.children.flatMap(opened) : [step];
    return root.children.flatMap(opened).filter(({ tag }) => !INERT.test(tag));
  } catch (error) {
    if (!(error instanceof BadCall)) throw error;
    reasons.add(`${error.problem} Write it as a hook.`);
    return [];
  }
}

export interface ScriptEffects {
  variables: Yaml;
  /** For the workflow's `before` hook, whose outputs `{env:name}` reads. */
  assign: Yaml;
}

export function readScript(script: string, place: string, workflow: Imported, draft: Draft): ScriptEffects {
  const effects: ScriptEffects = { variables: {}, assign: {} };
  for (const step of stepsOf(script, place, workflow)) {
    const target = [step.get('item'), step.get('attr')].filter(Boolean).join('.');
    const [, scope, name] = /^(_pipeline\.|(?:\w+\.)?env:)(\w+)$/i.exec(target) ?? [];
    const value = step.get('value') || step.text.trim();
    const expression = expressionOf(value);
    if (step.tag !== 'api:set' || name === undefined || expression === undefined) {
      workflow.reasons.add(
        `${step.place}: ${`${step.tag} ${target || step.get('op')}`.trim()} did not carry over. Write it as a hook.`,
      );
    } else if (isSecretName(name)) {
      effects.variables[name] = { type: 'string', default: draft.secret(workflow.name, name) };
      if (scope?.includes('env:')) effects.assign[name] = `$$${name}`;
    } else if (scope?.includes('env:')) {
      effects.variables[name] = { type: 'string' };
      effects.assign[name] = expression;
    } else effects.variables[name] = /[[\]]/.test(value) ? { expr: expression } : { type: 'string', default: value };
  }
  return effects;
}
