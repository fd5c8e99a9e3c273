// A cell that starts with %%opencl or %%exercise is OpenCL C, for as long as it does.

import { StreamLanguage } from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";
import { Compartment, EditorState, type Extension, Prec, type Text } from "@codemirror/state";
import { lineNumbers } from "@codemirror/view";

export const MAGIC = /^(\s*)%%(?:opencl|exercise)\b.*/;
const QUALIFIER = /^(__)?(kernel|global|local|constant|private|read_only|write_only)$/;
const TYPE = /^(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?$|^bool$/;
const BUILT_IN = /^(get_\w+_(id|size)|get_num_groups|barrier|v(load|store)\w+|CLK_\w+)$/;

const openCL = StreamLanguage.define({
  ...c,
  name: "opencl",
  token(stream, state) {
    if (stream.sol() && stream.match(MAGIC)) return "meta";
    const style = c.token(stream, state);
    if (style === "comment" || style === "string") return style;
    const word = stream.current();
    // JupyterLab's themes have no colour for types.
    if (style === "type" || TYPE.test(word) || QUALIFIER.test(word)) return "keyword";
    return BUILT_IN.test(word) ? "builtin" : style;
  },
});

const asC = [Prec.highest(openCL), lineNumbers()];
const asUsual: Extension = [];

function suited(doc: Text): Extension {
  for (const line of doc.iterLines()) {
    if (line.trim()) return MAGIC.test(line) ? asC : asUsual;
  }
  return asUsual;
}

export function followMagic(doc: Text): Extension {
  const slot = new Compartment();
  const follow = EditorState.transactionExtender.of((change) => {
    const wanted = suited(change.newDoc);
    return wanted === slot.get(change.startState) ? null : { effects: slot.reconfigure(wanted) };
  });
  return [slot.of(suited(doc)), follow];
}
