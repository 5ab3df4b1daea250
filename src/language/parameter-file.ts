// PowerCenter's parameter files: reading one, what it says about a place in a workflow, and what looks wrong in it.
export type { Place } from './parameter-file/heading.ts';
export { type ParameterFile, parseParameterFile } from './parameter-file/parse.ts';
export { type ParameterValue, valuesFor } from './parameter-file/values.ts';
export { parameterFileWarnings } from './parameter-file/warnings.ts';
