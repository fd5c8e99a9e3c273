import type { JupyterFrontEndPlugin } from "@jupyterlab/application";
import { CodeCell } from "@jupyterlab/cells";
import type { CodeMirrorEditor } from "@jupyterlab/codemirror";
import type { Notebook, NotebookPanel } from "@jupyterlab/notebook";
import { IRenderMimeRegistry } from "@jupyterlab/rendermime";
import { followAnswers } from "./answers";
import { explorerFactory } from "./explorer";
import { themeFigures } from "./figures";
import { followMagic } from "./language";
import { markedBy, setMarked, showMarks } from "./marks";
import { addStartPage } from "./start";
import rules from "./style.css";

export const plugin: JupyterFrontEndPlugin<void> = {
  id: "clkit:plugin",
  description: "OpenCL C in cells, errors on their lines, saved explorers and dark figures.",
  autoStart: true,
  requires: [IRenderMimeRegistry],
  activate(app, registry: IRenderMimeRegistry) {
    document.head.appendChild(document.createElement("style")).textContent = rules;
    themeFigures(registry);
    addStartPage(app);
    app.docRegistry.addWidgetExtension("Notebook", {
      createNew(panel: NotebookPanel) {
        const { content } = panel;
        followAnswers(panel);
        content.rendermime.addFactory(explorerFactory(content.rendermime));
        watchCells(content);
      },
    });
  },
};

function watchCells(notebook: Notebook) {
  const known = new WeakSet<CodeCell>();
  const codeCells = () => notebook.widgets.filter((cell) => cell instanceof CodeCell);
  const editor = (cell: CodeCell) => cell.editor as CodeMirrorEditor | null;
  let isDue = false;

  // One run changes many outputs, so they are all read once, afterwards.
  function schedule() {
    if (!isDue) setTimeout(refresh);
    isDue = true;
  }

  function refresh() {
    isDue = false;
    if (notebook.isDisposed) return;
    const effects = setMarked.of(codeCells().flatMap(markedBy));
    for (const cell of codeCells()) {
      if (!known.has(cell)) void adopt(cell);
      editor(cell)?.editor.dispatch({ effects });
    }
  }

  async function adopt(cell: CodeCell) {
    known.add(cell);
    cell.model.outputs.changed.connect(schedule);
    await cell.ready; // A cell that is out of sight has no editor yet.
    const own = editor(cell);
    own?.injectExtension([followMagic(own.doc), showMarks]);
    schedule();
  }

  notebook.model?.cells.changed.connect(schedule);
  schedule();
}
