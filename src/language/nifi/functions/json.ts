// Reading and editing an attribute that holds JSON.
import { Failure } from '../../../common/failure.ts';
import {
  type Attributes,
  type Evaluator,
  type FunctionDeclaration,
  NOTHING,
  textArgument,
  textFunction,
} from '../declaration.ts';
import { parseJson, tryJson } from '../json/parse.ts';
import { type JsonPath, jsonPath } from '../json/path.ts';
import {
  isContainer,
  type Json,
  JsonNumber,
  type Place,
  removeAll,
  setAt,
  textOfJson,
  writeJson,
} from '../json/value.ts';
import { textOf, type Value } from '../values.ts';

function jsonOf(value: Value): Json {
  if (typeof value === 'bigint' || Number.isFinite(value)) return new JsonNumber(textOf(value) ?? '');
  return typeof value === 'boolean' ? value : textOf(value);
}

function onDocument(
  signature: string,
  summary: string,
  work: (document: Json, path: JsonPath, args: Evaluator[], attributes: Attributes) => string,
): FunctionDeclaration {
  return {
    signature,
    summary,
    compile(site) {
      const path = textArgument(site, 0, jsonPath);
      return (attributes) => {
        const text = textOf(site.subject(attributes));
        if (!text)
          throw new Failure(`The subject of ${site.name}() is missing or empty.`, 'Test it first with isJson().');
        return work(parseJson(text), path(attributes), site.args, attributes);
      };
    },
  };
}

/** `edit` gives false when the places are of the wrong sort. Then, as in NiFi, the result is empty. */
function editing(
  signature: string,
  summary: string,
  edit: (places: Place[], value: () => Json, key: string) => unknown,
): FunctionDeclaration {
  return onDocument(signature, summary, (document, path, args, attributes) => {
    const value = () => jsonOf((args.at(-1) ?? NOTHING)(attributes));
    const key = args.length > 2 ? textOf(args[1]?.(attributes) ?? null) : '';
    return edit(path.places(document), value, key ?? '') === false ? '' : writeJson(document);
  });
}

export const jsonFunctions: FunctionDeclaration[] = [
  textFunction('isJson()', 'Whether it is a JSON object or array.', (text) => isContainer(tryJson(text)), false),
  onDocument(
    'jsonPath(path)',
    'What the JSONPath finds: a scalar as text, else JSON. A list of one is unwrapped.',
    (document, path) => {
      const found = path.read(document) ?? null;
      return textOfJson(Array.isArray(found) && found.length === 1 ? (found[0] as Json) : found) ?? '';
    },
  ),
  editing('jsonPathDelete(path)', 'The document without what the path finds.', removeAll),
  editing('jsonPathSet(path, value)', 'The document, with what the path finds replaced.', (places, value) => {
    for (const place of places) setAt(place, value());
  }),
  editing('jsonPathAdd(path, value)', 'The document, with the value added to the array at the path.', (places, value) =>
    places.every((place) => Array.isArray(place.value) && place.value.push(value())),
  ),
  editing(
    'jsonPathPut(path, key, value)',
    'The document, with the key set in the object at the path.',
    (places, value, key) => places.every((place) => place.value instanceof Map && place.value.set(key, value())),
  ),
];
