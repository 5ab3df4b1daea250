import type { Processor } from '../processor.ts';
import { attributesToCsv } from './attributes-to-csv.ts';
import { attributesToJson } from './attributes-to-json.ts';
import { controlRate } from './control-rate.ts';
import { cryptographicHashContent } from './cryptographic-hash-content.ts';
import { detectDuplicate } from './detect-duplicate.ts';
import { evaluateJsonPath } from './evaluate-json-path.ts';
import { evaluateXpath } from './evaluate-xpath.ts';
import { extractText } from './extract-text.ts';
import { fetchFile } from './fetch-file.ts';
import { generateFlowFile } from './generate-flow-file.ts';
import { getFile } from './get-file.ts';
import { identifyMimeType } from './identify-mime-type.ts';
import { joltTransformJson } from './jolt-transform-json.ts';
import { listFile } from './list-file.ts';
import { logAttribute } from './log-attribute.ts';
import { logMessage } from './log-message.ts';
import { mergeContent } from './merge-content.ts';
import { notify } from './notify.ts';
import { funnel, inputPort, outputPort } from './ports.ts';
import { putFile } from './put-file.ts';
import { replaceText } from './replace-text.ts';
import { retryFlowFile } from './retry-flow-file.ts';
import { routeOnAttribute } from './route-on-attribute.ts';
import { routeOnContent } from './route-on-content.ts';
import { routeText } from './route-text.ts';
import { runWorkflow } from './run-workflow.ts';
import { script } from './script.ts';
import { splitContent } from './split-content.ts';
import { splitJson } from './split-json.ts';
import { splitText } from './split-text.ts';
import { tailFile } from './tail-file.ts';
import { updateAttribute } from './update-attribute.ts';
import { validateJson } from './validate-json.ts';
import { wait } from './wait.ts';

export const processors: Processor[] = [
  controlRate,
  detectDuplicate,
  fetchFile,
  generateFlowFile,
  getFile,
  listFile,
  mergeContent,
  notify,
  putFile,
  retryFlowFile,
  runWorkflow,
  script,
  splitText,
  tailFile,
  wait,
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
