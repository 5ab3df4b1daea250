// PowerCenter's parameter files: reading one, what it says about a place in a workflow, and what looks wrong in it.
export { type ParameterFile, parseParameterFile } from './parameter-file/parse.ts';
export { valuesFor } from './parameter-file/values.ts';
export { parameterFileWarnings } from './parameter-file/warnings.ts';
