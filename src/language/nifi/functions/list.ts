import type { FunctionDeclaration } from '../declaration.ts';
import { dateFunctions } from './dates.ts';
import { encodingFunctions } from './encoding.ts';
import { jsonFunctions } from './json.ts';
import { logicFunctions } from './logic.ts';
import { numberFunctions } from './numbers.ts';
import { patternFunctions } from './patterns.ts';
import { reducers } from './several.ts';
import { systemFunctions } from './system.ts';
import { textFunctions } from './text.ts';

export const functions = new Map<string, FunctionDeclaration>(
  [
    logicFunctions,
    textFunctions,
    patternFunctions,
    encodingFunctions,
    jsonFunctions,
    numberFunctions,
    dateFunctions,
    systemFunctions,
    reducers,
  ]
    .flat()
    .map((declaration) => [declaration.signature.slice(0, declaration.signature.indexOf('(')), declaration]),
);
