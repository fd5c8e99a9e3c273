// An explorer's output: its widget while the kernel that made it lives, and else its saved picture.
// style.css chooses between them. An editor's text is kept in its cell's metadata, which JupyterLab
// sends to Python when the cell is run. See clkit/viz/explorers/editor.py.

import { CodeCell } from "@jupyterlab/cells";
import { type IRenderMime, type IRenderMimeRegistry, MimeModel } from "@jupyterlab/rendermime";
import { Panel, Widget } from "@lumino/widgets";

const EXPLORER = "application/vnd.clkit.explorer+json";
const WIDGET = "application/vnd.jupyter.widget-view+json";
const EDITS = "clkit_edits";
const ADVICE = "To bring back the controls, run the cells above and then this one.";

export function explorerFactory(registry: IRenderMimeRegistry): IRenderMime.IRendererFactory {
  const createRenderer = () => new ExplorerOutput(registry);
  return { safe: true, mimeTypes: [EXPLORER], defaultRank: -20, createRenderer };
}

class ExplorerOutput extends Panel implements IRenderMime.IRenderer {
  private advice = part("p", "clkit-advice");
  private edit = part("pre", "clkit-edit");
  /** In an editor, a digest of the source that it began with. */
  private original?: string;

  constructor(private registry: IRenderMimeRegistry) {
    super();
    this.addClass("clkit-output");
    this.node.addEventListener("input", ({ target }) => {
      if (isSource(target)) this.keep(target.value);
    });
    this.node.addEventListener("click", ({ target }) => {
      if ((target as Element).closest(".clkit-restore")) this.keep(undefined);
    });
    // The box keeps its keys to itself, so they are caught on their way in.
    this.node.addEventListener("keydown", (event) => this.runOnShiftEnter(event), true);
  }

  async renderModel({ data, metadata, trusted }: IRenderMime.IMimeModel) {
    const { [EXPLORER]: about, [WIDGET]: widget, ...saved } = data;
    this.original = (about as { original?: string }).original;
    for (const old of [...this.widgets]) old.parent = null;
    this.addWidget(this.advice);
    this.addWidget(this.edit);
    this.tell();
    for (const [name, forms] of Object.entries({ saved, live: { [WIDGET]: widget } })) {
      const type = this.registry.preferredMimeType(forms, trusted ? "any" : "ensure");
      if (!type) continue;
      const renderer = this.registry.createRenderer(type);
      renderer.addClass(`clkit-${name}`);
      this.addWidget(renderer);
      void renderer.renderModel(new MimeModel({ data: forms, metadata, trusted }));
    }
  }

  protected onAfterAttach() {
    this.tell();
  }

  private runOnShiftEnter(event: KeyboardEvent) {
    if (!(isSource(event.target) && event.key === "Enter" && event.shiftKey)) return;
    event.preventDefault();
    event.target.dispatchEvent(new Event("change", { bubbles: true })); // This sends the text.
    this.node.querySelector<HTMLElement>(".clkit-run")?.click();
  }

  private get cell() {
    let widget = this.parent;
    while (widget && !(widget instanceof CodeCell)) widget = widget.parent;
    return widget?.model;
  }

  private get edits(): Record<string, string> {
    return this.cell?.getMetadata(EDITS)?.sources ?? {};
  }

  private keep(text: string | undefined) {
    if (!this.original) return;
    const { [this.original]: _, ...sources } = this.edits;
    if (text !== undefined) sources[this.original] = text;
    this.cell?.setMetadata(EDITS, { version: 1, sources });
    this.tell();
  }

  private tell() {
    const edit = this.edits[this.original ?? ""] ?? "";
    this.advice.node.textContent = `${edit ? "Your edit is kept." : "This is a still."} ${ADVICE}`;
    this.edit.node.textContent = edit;
  }
}

function part(tag: "p" | "pre", name: string) {
  const widget = new Widget({ tag });
  widget.addClass(name);
  return widget;
}

function isSource(target: EventTarget | null): target is HTMLTextAreaElement {
  return target instanceof HTMLTextAreaElement && target.matches(".clkit-source *");
}
