import type { Processor } from '../processor.ts';
import { attributesToCsv } from './attributes-to-csv.ts';
import { attributesToJson } from './attributes-to-json.ts';
import { cryptographicHashContent } from './cryptographic-hash-content.ts';
import { evaluateJsonPath } from './evaluate-json-path.ts';
import { evaluateXpath } from './evaluate-xpath.ts';
import { extractText } from './extract-text.ts';
import { identifyMimeType } from './identify-mime-type.ts';
import { joltTransformJson } from './jolt-transform-json.ts';
import { logAttribute } from './log-attribute.ts';
import { logMessage } from './log-message.ts';
import { funnel, inputPort, outputPort } from './ports.ts';
import { replaceText } from './replace-text.ts';
import { routeOnAttribute } from './route-on-attribute.ts';
import { routeOnContent } from './route-on-content.ts';
import { routeText } from './route-text.ts';
import { splitContent } from './split-content.ts';
import { splitJson } from './split-json.ts';
import { updateAttribute } from './update-attribute.ts';
import { validateJson } from './validate-json.ts';

export const processors: Processor[] = [
  funnel,
  inputPort,
  outputPort,
  routeOnAttribute,
  updateAttribute,
  routeOnContent,
  logMessage,
  logAttribute,
  replaceText,
  extractText,
  splitJson,
  evaluateJsonPath,
  attributesToJson,
  attributesToCsv,
  joltTransformJson,
  validateJson,
  cryptographicHashContent,
  identifyMimeType,
  splitContent,
  routeText,
  evaluateXpath,
];
