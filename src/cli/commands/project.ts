import { Command, Option } from 'commander';
import type { GraphOptions } from '../graph/graph.ts';
import type { InspectOptions } from '../inspecting.ts';
import type { TestOptions } from '../testing.ts';
import { projectCommand } from './shared.ts';

export function projectCommands(): Command[] {
  return [
    new Command('init')
      .description('Start a project, with a workflow that runs')
      .argument('[folder]', 'where to put it', '.')
      .addHelpText('after', '\nExamples:\n  millrace init\n  millrace init my-pipelines')
      .action(async (folder: string) => (await import('../init.ts')).init(folder)),

    projectCommand('validate', 'Check definitions, and report every problem', ['', 'workflows/sales.yaml --env prod'])
      .argument('[definitions...]', 'names or paths (default: the whole project)')
      .option('--param-file <file>', 'checks this parameter file against the workflows too')
      .option('--connect', 'also tries every secret, connection, table and privilege, without writing')
      .option('--json', 'prints the problems as JSON')
      .action(async (targets: string[], options: InspectOptions) =>
        (await import('../inspecting.ts')).validate(targets, options),
      ),

    projectCommand('test', 'Run the pipeline tests, which touch no real connection, file or history', [
      '',
      'tests/nightly.yaml --keep',
      '--junit report.xml',
    ])
      .argument('[tests...]', 'files or folders, or parts of names (default: all in tests/)')
      .option('--junit <file>', 'also writes a JUnit XML report')
      .option('--json', 'prints the results as JSON')
      .option('--keep', "keeps each test's scratch folder, and says where it is")
      .action(async (targets: string[], options: TestOptions) =>
        (await import('../testing.ts')).test(targets, options),
      ),

    projectCommand('list', "List the project's definitions, and where each is used", ['', '--json'])
      .option('--json', 'prints them as a JSON array')
      .action(async (options: InspectOptions) => (await import('../inspecting.ts')).list(options)),

    projectCommand('graph', 'Draw a workflow or a worklet, as Mermaid or SVG', ['nightly', 'nightly --out nightly.svg'])
      .argument('<workflow>', 'its name, or the path of its file')
      .addOption(
        new Option('--format <format>', 'default: svg for an .svg file, else mermaid').choices(['mermaid', 'svg']),
      )
      .option('--out <file>', 'writes it there, in place of printing it')
      .action(async (target: string, options: GraphOptions) =>
        (await import('../graph/graph.ts')).graph(target, options),
      ),

    projectCommand('variables', "Show or reset the values that a workflow's good runs have saved", [
      'nightly',
      'nightly last_id --reset',
    ])
      .argument('<workflow>', 'its name, or the path of its file')
      .argument('[names...]', 'only these (default: all)')
      .option('--reset', 'forgets them, so that the next run starts from the declared values')
      .option('--json', 'prints them as JSON')
      .action(async (target: string, names: string[], options: InspectOptions) =>
        (await import('../inspecting.ts')).variables(target, names, options),
      ),

    new Command('schema')
      .description('Print the JSON Schema of definition files, for editors')
      .addHelpText('after', '\nExample:\n  millrace schema > millrace.schema.json')
      .action(async () => (await import('../inspecting.ts')).schema()),
  ];
}
