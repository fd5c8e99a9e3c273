/** The source pane: a launch's lines, with their margins and their findings. */

import { Mark } from "../colors";
import { button, div, element, fill, onKeys, span } from "../dom";
import type { Finding, Launch } from "../scene";

export interface SourceListener {
  pointAtLine(row: number): void;
  pickLine(row: number): void;
  pickFinding(finding: Finding): void;
}

export class Source {
  readonly root = element("div", {
    class: "source",
    tabindex: "0",
    role: "group",
    "aria-label": "Source. The up and down keys pick a line.",
  });
  private rows: HTMLElement[] = [];
  private lit = new Map<number, Mark>();
  private launch?: Launch;
  private current = 0;

  constructor(private listener: SourceListener) {
    const move = (step: number) => () => {
      const rows = this.launch?.rows ?? [];
      let row = this.current + step;
      while (rows[row] && !rows[row].words?.length) row += step;
      if (!rows[row]?.number && rows[row]) row += 2 * step;
      if (rows[row]) listener.pickLine(row);
    };
    onKeys(this.root, { ArrowUp: move(-1), ArrowDown: move(1) });
    this.root.onpointerleave = () => listener.pointAtLine(-1);
  }

  show(launch: Launch): void {
    this.launch = launch;
    this.lit = new Map();
    this.rows = launch.rows.map(({ heading, number, words = [], notes = [] }, row) => {
      if (heading) return div("file muted", heading);
      const code = span("code", ...words.map(([text, kind]) => (kind ? span(kind, text) : text)));
      // The pane is narrow, so a level of indentation is two spaces, and a long line hangs from it.
      const indent = words
        .map(([text]) => text)
        .join("")
        .search(/\S|$/);
      code.style.paddingLeft = `${Math.min(indent / 2, 12) + 2}ch`;
      const margin = notes.map(([text, isWasteful]) => div(isWasteful ? "wasteful" : "", text));
      const line = div(
        "line",
        span("number", `${number ?? ""}`),
        code,
        notes.length > 0 && div("margin", ...margin),
      );
      if (!number) return line;
      line.dataset.line = `${number}`;
      line.onclick = () => this.listener.pickLine(row);
      line.onpointerenter = () => this.listener.pointAtLine(notes.length ? row : -1);
      return line;
    });
    const findingsAt = (row: number) =>
      launch.findings
        .filter((finding) => Math.max(finding.row, 0) === row)
        .map((one) => this.finding(one));
    fill(this.root, ...this.rows.flatMap((line, row) => [line, ...findingsAt(row)]));
  }

  light(marks: Map<number, Mark>): void {
    for (const row of this.lit.keys()) delete this.rows[row]?.dataset.mark;
    for (const [row, mark] of marks) this.rows[row]?.setAttribute("data-mark", Mark[mark]);
    this.lit = marks;
  }

  /** Scroll the pane alone, and only if the line is out of sight: never the notebook. */
  reveal(row: number, toTop = false): void {
    const [line, pane] = [this.rows[row], this.root];
    if (!line) return;
    this.current = row;
    const next = line.nextElementSibling;
    const more = next instanceof HTMLElement && next.matches(".finding") ? next.offsetHeight : 0;
    const [top, bottom] = [line.offsetTop, line.offsetTop + line.offsetHeight + more];
    if (toTop) pane.scrollTop = top;
    else if (top < pane.scrollTop || bottom > pane.scrollTop + pane.clientHeight) {
      pane.scrollTop = Math.min(top, (top + bottom - pane.clientHeight) / 2);
    }
  }

  private finding(finding: Finding): HTMLElement {
    const parts = finding.message
      .split("`")
      .map((text, n) => (n % 2 ? element("code", {}, text) : text));
    const pick = () => this.listener.pickFinding(finding);
    const box = div(
      "finding",
      button(finding.kind, pick),
      " ",
      ...parts,
      element("i", {}, finding.cause),
    );
    box.onclick = pick;
    return box;
  }
}
