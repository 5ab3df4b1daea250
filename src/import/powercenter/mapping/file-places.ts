// Where a source, a lookup or a target has its file. Commands that give or take the data become hooks of the session.
import { plainName, type Yaml } from '../../draft.ts';
import { isYes } from '../repository.ts';
import { commandOf, pathOf } from '../surroundings.ts';
import type { Builder } from './builder.ts';
import type { Node } from './graph.ts';

const scratchFile = ({ session }: Builder, node: Node): string =>
  `$PMTempDir/${plainName(`${session.name}_${node.name}`)}_{pipeline:runid}`;

/** A command that prints the data, or the files' names, runs before the session and leaves them in a file. */
export function sourceFile(node: Node, builder: Builder, label = 'Source'): Yaml {
  const { site, remarks, session } = builder;
  const folder =
    node.setting(`${label} file directory`) || (label === 'Source' ? '$PMSourceFileDir' : '$PMLookupFileDir');
  if (node.setting('Input Type') !== 'Command') {
    const path = pathOf(site, remarks, folder, node.setting(`${label} filename`) || node.name);
    return { [node.setting(`${label} filetype`) === 'Indirect' ? 'file_list' : 'file']: path };
  }
  const [command, file] = [commandOf(site, remarks, node.setting('Command')), scratchFile(builder, node)];
  const isList = node.setting('Command Type').includes('List');
  const placing = `while read -r name; do case $name in /*) echo "$name";; *) echo "${pathOf(site, remarks, folder)}/$name";; esac; done < ${file}.names > ${file}`;
  session.hooks.before.push({
    command: [
      'mkdir -p $PMTempDir',
      ...(isList ? [`(${command}) > ${file}.names`, placing] : [`(${command}) > ${file}`]),
    ],
  });
  session.hooks.success.push({ command: `rm -f ${file} ${file}.names` });
  return { [isList ? 'file_list' : 'file']: file };
}

/** The line that a command prints, if it is a plain echo. */
const echoed = (command: string): string | undefined =>
  /^echo\s+(?:"([^"$`\\{]*)"|'([^'$\\{]*)'|(\w[\w,.]*(?: [\w,.]+)*))$/.exec(command)?.slice(1).join('');

/** `lines` go among the options of the file's format. */
export function targetFile(node: Node, builder: Builder): { place: Yaml; lines: Yaml } {
  const { site, remarks, session } = builder;
  const command = (name: string): string => commandOf(site, remarks, node.setting(name));
  const header = /command/i.test(node.setting('Header Options')) ? command('Header Command') : '';
  const footer = command('Footer Command');
  const [isPiped, appends] = [node.setting('Output Type') === 'Command', isYes(node.setting('Append if Exists'))];
  const path = pathOf(
    site,
    remarks,
    node.setting('Output file directory') || '$PMTargetFileDir',
    node.setting('Output filename') || `${node.name.toLowerCase()}.out`,
  );
  const lines = { header_text: echoed(header), footer_text: echoed(footer) };
  const [before, after] = [lines.header_text ? '' : header, lines.footer_text ? '' : footer];
  if (!isPiped && !before && !after) return { place: { file: path, mode: appends ? 'append' : undefined }, lines };

  const file = scratchFile(builder, node);
  const whole = [before && `(${before})`, `cat ${file}`, after && `(${after})`].filter(Boolean).join(' && ');
  const delivery = isPiped ? `| (${command('Command')})` : `${appends ? '>>' : '>'} "${path}"`;
  session.hooks.success.push({ command: [`(${whole}) ${delivery}`, `rm -f ${file}`] });
  return { place: { file }, lines };
}
