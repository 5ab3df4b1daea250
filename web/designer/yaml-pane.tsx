// The file's text, with its problems underlined and the lines of the selection marked.
import { defaultKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { type Diagnostic, setDiagnostics } from '@codemirror/lint';
import { Annotation, StateEffect, StateField } from '@codemirror/state';
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { type ReactNode, useEffect, useRef } from 'react';
import { type Checks, offsetIn } from './checks.ts';
import type { Draft } from './draft.ts';

const fromDraft = Annotation.define<boolean>();
const mark = StateEffect.define<DecorationSet>();
const marked = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (lines, { effects, changes }) => effects.find((effect) => effect.is(mark))?.value ?? lines.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: 'var(--accent)' },
  { tag: tags.string, color: 'var(--good)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
  { tag: [tags.separator, tags.punctuation, tags.bracket], color: 'var(--muted)' },
]);

/** The smallest change, so that the cursor and the scroll position stay. */
function difference(old: string, text: string): { from: number; to: number; insert: string } {
  const most = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < most && old[from] === text[from]) from++;
  while (tail < most - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
}

interface Props {
  draft: Draft;
  text: string;
  checks: Checks;
  /** The part of the text that is selected elsewhere. */
  start: number | undefined;
  end: number | undefined;
}

export function YamlPane({ draft, text, checks: { problems, isCurrent }, start, end }: Props): ReactNode {
  const frame = useRef<HTMLElement>(null);
  const view = useRef<EditorView>(undefined);

  useEffect(() => {
    const created = new EditorView({
      parent: frame.current ?? undefined,
      doc: draft.text,
      extensions: [
        yaml(),
        syntaxHighlighting(colours),
        lineNumbers(),
        marked,
        keymap.of(defaultKeymap),
        EditorView.contentAttributes.of({ 'aria-label': 'YAML' }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromDraft)))
            draft.write(state.doc.toString(), created);
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, [draft]);

  useEffect(() => {
    const shown = view.current?.state.doc.toString();
    if (shown === undefined || text !== draft.text) return;
    if (shown !== text) view.current?.dispatch({ changes: difference(shown, text), annotations: fromDraft.of(true) });
    const { doc } = (view.current as EditorView).state;
    const [first, last] = [start, end].map((offset) => (offset === undefined ? 0 : doc.lineAt(offset).number)) as [
      number,
      number,
    ];
    const lines = Array.from({ length: first && last - first + 1 }, (_, index) =>
      Decoration.line({ class: 'chosen' }).range(doc.line(first + index).from),
    );
    view.current?.dispatch({ effects: mark.of(Decoration.set(lines)) });
  }, [draft, text, start, end]);

  useEffect(() => {
    if (start === undefined || view.current?.hasFocus) return;
    view.current?.dispatch({ effects: EditorView.scrollIntoView(start, { y: 'nearest', yMargin: 120, xMargin: 200 }) });
  }, [start]);

  useEffect(() => {
    const current = view.current;
    if (!current || !isCurrent) return;
    const shown = current.state.doc.toString();
    const diagnostics = problems
      .filter(({ path }) => path)
      .map(({ severity, at, cause, fix }): Diagnostic => {
        const from = offsetIn(shown, at);
        const word = /^[^\s,\]}]*/.exec(shown.slice(from, from + 200))?.[0] ?? '';
        return { from, to: from + word.length, severity, message: `${cause} ${fix}` };
      });
    current.dispatch(setDiagnostics(current.state, diagnostics));
  }, [problems, isCurrent]);

  return <section ref={frame} className="yaml-pane" aria-label="The file's text" />;
}
