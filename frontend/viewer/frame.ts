/** What every scene has: a title bar, a shelf of sheets that share their room, and a tip. */

import { type Theme, themeOf } from "./colors";
import { button, type Child, div, element, fill, span } from "./dom";
import type { Tensor } from "./scene";
import type { Look, Sheet } from "./sheet";

const HEADING = 19; // pixels: this and the next two are in viewer.css as well
const GAP = 10;
const NARROWEST = 110;
const LARGEST_CELL = 40;
const SMALLEST_SCALE = 0.62; // of the size that Python chose. Past it, the shelf scrolls.

export class Frame {
  readonly shelf = div("shelf");
  readonly root = div("frame");
  theme: Theme;
  sheets: Sheet[] = [];
  private tip = div("tip");
  private look?: (tensor: Tensor) => Look;
  private room = "";

  constructor(private host: HTMLElement) {
    this.theme = themeOf(host);
    new ResizeObserver(() => this.fit()).observe(this.shelf);
    // A change of theme has no event. So viewer.css gives the frame an instant transition of its
    // colour, and for a page that is hidden during the change, an instant animation.
    this.root.ontransitionend = this.root.onanimationend = () => {
      if (themeOf(host).isDark !== this.theme.isDark) this.repaint();
    };
  }

  build([name, ...rest]: string[], tools: Child[], ...panes: Child[]): void {
    const zoom = (factor: number) => () => {
      for (const sheet of this.sheets) sheet.zoom(factor);
    };
    const enlarge = () =>
      document.fullscreenElement ? document.exitFullscreen() : this.host.requestFullscreen();
    const bar = div(
      "bar",
      div("title", element("b", {}, name), ...rest.map((part) => span("muted", ` ${part}`))),
      ...tools,
      button("−", zoom(1 / 1.6), "Zoom out"),
      button("+", zoom(1.6), "Zoom in. Ctrl and the wheel zoom one array, and dragging pans it"),
      document.fullscreenEnabled && button("⤢", enlarge, "Full screen"),
    );
    fill(this.root, bar, ...panes, this.tip);
  }

  show(sheets: Sheet[]): void {
    this.sheets = sheets;
    for (const sheet of sheets) sheet.heading.onclick = () => this.toggle(sheet);
    fill(this.shelf, ...sheets.map((sheet) => sheet.root));
    this.room = "";
    this.fit();
  }

  paint(look: (tensor: Tensor) => Look): void {
    this.look = look;
    const looks = new Map<Tensor, Look>();
    for (const sheet of this.sheets) {
      const one = looks.get(sheet.tensor) ?? look(sheet.tensor);
      looks.set(sheet.tensor, one);
      sheet.paint(one, this.theme);
    }
  }

  /** Scroll the shelf, and never the notebook, to a tensor's first sheet. */
  reveal(tensor: Tensor, cell: number): void {
    const sheet = this.sheets.find((one) => one.tensor === tensor && !one.root.hidden);
    const [at, room] = [sheet?.locate(cell), this.shelf.getBoundingClientRect()];
    if (at && (at.top < room.top || at.bottom > room.bottom)) {
      this.shelf.scrollTop += at.top - room.top - room.height / 2;
    }
  }

  /** One line above a cell, since more would hide what the cell lights up. */
  say(text: string, at: DOMRect): void {
    const [room, tip] = [this.root.getBoundingClientRect(), fill(this.tip, text)];
    const left = Math.min(at.left - room.left + 10, room.width - tip.offsetWidth - 2);
    tip.style.translate = `${Math.max(left, 0)}px ${at.top - room.top - tip.offsetHeight - 8}px`;
  }

  private repaint(): void {
    this.theme = themeOf(this.host);
    this.root.classList.toggle("dark", this.theme.isDark);
    if (this.look) this.paint(this.look);
  }

  /** Grow each sheet in turn, for as long as all of them can be seen at once. */
  private fit(): void {
    const width = this.shelf.offsetWidth - 2 * GAP;
    const height = Number.parseFloat(getComputedStyle(this.shelf).maxHeight) - GAP;
    if (width <= 0 || this.room === `${width} ${height}`) return;
    this.room = `${width} ${height}`;
    const sheets = this.sheets.filter(({ root }) => !root.hidden);
    const limits = sheets.map(({ grid }) =>
      Math.min(LARGEST_CELL, (width - 6) / grid.width, (height - HEADING - 6) / grid.height),
    );
    const total = (sides: number[]) => {
      let [used, line, above] = [0, 0, 0];
      for (const [n, { grid }] of sheets.entries()) {
        const wide = Math.max(grid.width * sides[n] + 5, NARROWEST);
        if (used + wide > width) [used, line, above] = [0, 0, above + line + GAP / 2];
        used += wide + GAP;
        line = Math.max(line, grid.height * sides[n] + 5 + HEADING);
      }
      return above + line;
    };
    const scaled = (scale: number) =>
      sheets.map(({ grid }, n) => Math.min(grid.pixels * scale, limits[n]));
    let scale = 8;
    while (scale > SMALLEST_SCALE && total(scaled(scale)) > height) scale *= 0.97;
    let sides = scaled(scale);
    for (let turn = 0; turn < 20 * sheets.length; turn++) {
      const n = turn % sheets.length;
      const grown = sides.with(n, Math.min(sides[n] * 1.03, limits[n]));
      if (total(grown) <= height) sides = grown;
    }
    for (const [n, sheet] of sheets.entries()) sheet.fit(sides[n]);
    this.repaint();
  }

  /** Give one sheet all the room, or give the others theirs back. */
  private toggle(chosen: Sheet): void {
    const isAlone = this.sheets.some(({ root }) => root.hidden);
    for (const sheet of this.sheets) sheet.root.hidden = !isAlone && sheet !== chosen;
    chosen.heading.ariaPressed = `${!isAlone}`;
    this.room = "";
    this.fit();
  }
}
