import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import { BadCall } from '../../common/failure.ts';
import { outline } from '../../runtime/inventory.ts';
import { type Call, IsFlow } from '../../runtime/load.ts';
import type { Workspace, WorkspaceOptions } from '../../runtime/workspace.ts';
import { print } from '../output.ts';
import { targetOf, withWorkspace } from '../workspace.ts';
import { toMermaid } from './mermaid.ts';
import { type Picture, pictureOf } from './picture.ts';
import { toSvg } from './svg.ts';

export interface GraphOptions extends WorkspaceOptions {
  format?: 'mermaid' | 'svg';
  out?: string;
}

async function pictureOfTarget(
  workspace: Workspace,
  target: Call['target'],
): Promise<{ name: string; picture: Picture }> {
  try {
    const { name, root } = outline(workspace, target);
    return { name, picture: pictureOf(root) };
  } catch (error) {
    if (!(error instanceof IsFlow)) throw error;
    return (await import('./flow-picture.ts')).flowPicture(workspace, target);
  }
}

export function graph(target: string, options: GraphOptions): Promise<void> {
  const { out } = options;
  const extension = extname(out ?? '').toLowerCase();
  if (/^\.(png|jpe?g|gif|pdf)$/.test(extension)) {
    throw new BadCall(`A graph cannot be written as ${extension}.`, 'Use .svg, or .mmd or .md for Mermaid.');
  }
  return withWorkspace(options, target, async (workspace) => {
    const { name, picture } = await pictureOfTarget(workspace, targetOf(workspace, target));
    const isSvg = options.format ? options.format === 'svg' : extension === '.svg';
    const drawn = isSvg ? toSvg(picture, name) : toMermaid(picture);
    if (out === undefined) return print(drawn.trimEnd());
    mkdirSync(dirname(out), { recursive: true });
    writeFileSync(out, extension === '.md' && !isSvg ? `\`\`\`mermaid\n${drawn}\`\`\`\n` : drawn);
    print(`Wrote ${out}.`);
  });
}
