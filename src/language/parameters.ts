// PowerCenter's `$` names: session parameters, known by their prefix, and service variables.

const SESSION_PARAMETER = /^(DBConnection|AppConnection|InputFile|OutputFile|LookupFile|BadFile|Param)/;

/** What each service variable is when no parameter file sets it. */
const SERVICE_DEFAULTS: Record<string, string | undefined> = {
  PMRootDir: undefined,
  PMSourceFileDir: '$PMRootDir/SrcFiles',
  PMTargetFileDir: '$PMRootDir/TgtFiles',
  PMBadFileDir: '$PMRootDir/BadFiles',
  PMLookupFileDir: '$PMRootDir/LkpFiles',
  PMCacheDir: '$PMRootDir/Cache',
  PMTempDir: '$PMRootDir/Temp',
  PMSessionLogDir: '$PMRootDir/SessLogs',
  PMWorkflowLogDir: '$PMRootDir/WorkflowLogs',
  PMExtProcDir: '$PMRootDir/ExtProc',
  PMStorageDir: '$PMRootDir/Storage',
  PMSessionErrorThreshold: '0',
  PMSessionLogCount: '0',
  PMSessionLogFile: undefined,
  PMSuccessEmailUser: undefined,
  PMFailureEmailUser: undefined,
};

const READ_ONLY = [
  'PMWorkflowName',
  'PMWorkflowRunId',
  'PMWorkflowRunInstanceName',
  'PMFolderName',
  'PMSessionName',
  'PMRepositoryServiceName',
  'PMIntegrationServiceName',
] as const;
export type ReadOnlyVariable = (typeof READ_ONLY)[number];

export const SERVICE_VARIABLES: string[] = [...Object.keys(SERVICE_DEFAULTS), ...READ_ONLY];
const spellings = new Map(SERVICE_VARIABLES.map((name) => [name.toLowerCase(), name]));

export function isServiceVariable(name: string): boolean {
  return spellings.has(name.toLowerCase());
}

export function serviceDefault(name: string): string | undefined {
  return SERVICE_DEFAULTS[spellings.get(name.toLowerCase()) ?? ''];
}

export function readOnlyVariable(name: string): ReadOnlyVariable | undefined {
  return READ_ONLY.find((known) => known === spellings.get(name.toLowerCase()));
}

/** In text the prefix must have PowerCenter's letter case, so that a shell's `$PARAMS` is left alone. */
export function isSessionParameter(name: string, anyCase = false): boolean {
  return anyCase ? new RegExp(SESSION_PARAMETER, 'i').test(name) : SESSION_PARAMETER.test(name);
}
