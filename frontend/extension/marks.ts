// Build errors and findings, on their lines. They come in outputs' metadata, from
// clkit/jupyter/marks.py, and show in whichever cell holds exactly the text that they are about.

import { type Extension, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import type { CodeCell } from "@jupyterlab/cells";
import { MAGIC } from "./language";

interface Mark {
  line: number;
  severity: "error" | "warning";
  label: string;
  detail: string;
}

interface Marked {
  source: string;
  marks: Mark[];
}

export const setMarked = StateEffect.define<Marked[]>();

const marked = StateField.define<Marked[]>({
  create: () => [],
  update: (old, change) => change.effects.find((one) => one.is(setMarked))?.value ?? old,
});

export const showMarks: Extension = [
  marked,
  EditorView.decorations.compute(["doc", marked], (state) =>
    decorations(state.doc, state.field(marked)),
  ),
];

export function markedBy(cell: CodeCell): Marked[] {
  const { outputs } = cell.model;
  return Array.from({ length: outputs.length }, (_, index) => {
    const stored = outputs.get(index).metadata.clkit as { version?: number; marked?: Marked[] };
    return stored?.version === 1 ? (stored.marked ?? []) : [];
  }).flat();
}

function decorations(doc: Text, all: Marked[]) {
  if (!all.length) return Decoration.none;
  // Python sees the magic's line, and those above it, as empty ones.
  const source = doc
    .toString()
    .replace(MAGIC, (_, above) => above.replace(/[^\n]/g, ""))
    .trimEnd();
  const marks = all.flatMap((one) => (one.source.trimEnd() === source ? one.marks : []));
  const lines = [...new Set(marks.map((mark) => mark.line))].filter((line) => line <= doc.lines);
  const ranges = lines.map((line) => {
    const here = marks.filter((mark) => mark.line === line);
    const worst = here.find((mark) => mark.severity === "error") ?? here[0];
    const attributes = {
      class: `clkit-mark clkit-${worst.severity}`,
      "data-label": [...new Set(here.map((mark) => mark.label))].join("; "),
      title: [...new Set(here.map((mark) => mark.detail))].join("\n\n"),
    };
    return Decoration.line({ attributes }).range(doc.line(line).from);
  });
  return Decoration.set(ranges, true);
}
