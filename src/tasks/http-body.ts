// What a request sends, with each value escaped for the language that it stands in.

import { createReadStream } from 'node:fs';
import { Failure } from '../common/failure.ts';
import { escapeMarkup } from '../common/markup.ts';
import type { HttpRequest } from '../connectors/http/client.ts';
import { statIfThere } from '../connectors/local/complete-files.ts';
import { dataPath } from '../connectors/local/project-path.ts';
import { render, renderText } from '../language/render.ts';
import type { Template } from '../language/template.ts';
import type { HttpOptions } from './http.ts';
import { JSON_NUMBER, structureAsJson, valueAsJson } from './structure.ts';

const FORM = 'application/x-www-form-urlencoded';

export function pairsOf(fields: Record<string, string[]> = {}): [string, string][] {
  return Object.entries(fields).flatMap(([name, values]) => values.map((value): [string, string] => [name, value]));
}

function renderBody({ parts }: Template, type: string): string {
  const isOneValue = parts.filter((part) => typeof part !== 'string' || part.trim() !== '').length === 1;
  if (isOneValue) return renderText(parts);
  if (/json/i.test(type)) {
    return render(parts, (text, before, { value }) => {
      const isInString = before.replace(/\\./g, '').split('"').length % 2 === 0;
      if (isInString) return JSON.stringify(text).slice(1, -1);
      return value.type === 'untyped' && (JSON_NUMBER.test(text) || /^(true|false)$/.test(text))
        ? text
        : valueAsJson(value);
    });
  }
  if (/xml|html/i.test(type)) return render(parts, escapeMarkup);
  return type.toLowerCase().startsWith(FORM) ? render(parts, encodeURIComponent) : renderText(parts);
}

function typeOfText({ parts: [start] }: Template): string {
  const opening = typeof start === 'string' ? start : '';
  if (/^\s*(\{\s*["}]|\[\s*(["{[\]]|$))/.test(opening)) return 'application/json';
  return /^\s*</.test(opening) ? 'application/xml' : 'text/plain; charset=utf-8';
}

/** `declared` is the Content-Type that the task or its connection gives. */
export function bodyOf(
  { body, json, form, body_file }: HttpOptions,
  declared: string | undefined,
  root: string,
): { type: string; content: HttpRequest['body'] } | undefined {
  if (json !== undefined) return { type: declared ?? 'application/json', content: Buffer.from(structureAsJson(json)) };
  if (form) return { type: FORM, content: Buffer.from(new URLSearchParams(pairsOf(form)).toString()) };
  if (body) {
    const type = declared ?? typeOfText(body);
    return { type, content: Buffer.from(renderBody(body, type)) };
  }
  if (body_file === undefined) return undefined;
  const path = dataPath(root, body_file);
  const stats = statIfThere(path);
  if (!stats?.isFile()) throw new Failure(`There is no file ${body_file} to send.`, 'Correct "body_file".');
  const content = { size: stats.size, open: () => createReadStream(path) };
  return { type: declared ?? 'application/octet-stream', content };
}
