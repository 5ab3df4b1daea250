import type { Picture } from './picture.ts';

/** Whatever Mermaid could read as syntax, Markdown, HTML or mathematics is written as its character code. */
function escaped(text: string): string {
  return text.replace(
    /[^\p{L}\p{N} .,=()'·_$-]|\$(?=\$)|(?<=\$)\$|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu,
    (character) => `#${character.codePointAt(0)};`,
  );
}

function linesOf({ boxes, arrows }: Picture): string[] {
  const boxLines = boxes.flatMap(({ id, title, caption, disabled, joinsAny, inside }) => {
    const label = `"${[title, caption]
      .filter(Boolean)
      .map(escaped)
      .join(inside ? ' · ' : '<br>')}"`;
    const lines = inside
      ? [`subgraph ${id} [${label}]`, '  direction LR', ...linesOf(inside), 'end']
      : [joinsAny ? `${id}{{${label}}}` : `${id}[${label}]`];
    return disabled ? [...lines, `style ${id} stroke-dasharray:5 4,fill:#f3f4f6,color:#6b7280`] : lines;
  });
  const arrowLines = arrows.map(
    ({ from, to, label, isAlternative }) =>
      `${from} ${isAlternative ? '-.->' : '-->'}${label ? `|"${escaped(label)}"|` : ''} ${to}`,
  );
  return [...boxLines, ...arrowLines].map((line) => `  ${line}`);
}

export function toMermaid(picture: Picture): string {
  return `flowchart LR\n${linesOf(picture).join('\n')}\n`;
}
