import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, extname } from 'node:path';
import { BadCall } from '../../common/failure.ts';
import { outline } from '../../runtime/inventory.ts';
import type { WorkspaceOptions } from '../../runtime/workspace.ts';
import { print } from '../output.ts';
import { targetOf, withWorkspace } from '../workspace.ts';
import { toMermaid } from './mermaid.ts';
import { pictureOf } from './picture.ts';
import { toSvg } from './svg.ts';

export interface GraphOptions extends WorkspaceOptions {
  format?: 'mermaid' | 'svg';
  out?: string;
}

export function graph(target: string, options: GraphOptions): Promise<void> {
  const { out } = options;
  const extension = extname(out ?? '').toLowerCase();
  if (/^\.(png|jpe?g|gif|pdf)$/.test(extension)) {
    throw new BadCall(`A graph cannot be written as ${extension}.`, 'Use .svg, or .mmd or .md for Mermaid.');
  }
  return withWorkspace(options, target, (workspace) => {
    const { name, root } = outline(workspace, targetOf(workspace, target));
    const isSvg = options.format ? options.format === 'svg' : extension === '.svg';
    const drawn = isSvg ? toSvg(pictureOf(root), name) : toMermaid(pictureOf(root));
    if (out === undefined) return print(drawn.trimEnd());
    mkdirSync(dirname(out), { recursive: true });
    writeFileSync(out, extension === '.md' && !isSvg ? `\`\`\`mermaid\n${drawn}\`\`\`\n` : drawn);
    print(`Wrote ${out}.`);
  });
}
