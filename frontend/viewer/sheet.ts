/** One grid of cells on a canvas, which can be pointed at, zoomed and panned, by mouse or by key. */

import { type Color, isDark, type Theme } from "./colors";
import { div, element, onKeys, span } from "./dom";
import type { Grid, Tensor, View } from "./scene";

/** Functions of a cell, which is an index into the tensor's places. */
export interface Look {
  fill(cell: number): Color;
  label(cell: number, characters: number): string;
  isCrossed?(cell: number): boolean;
  rings: number[];
}

export interface Listener {
  /** The cell is -1 when the pointer leaves. `at` is where it is on the screen. */
  point(sheet: Sheet, cell: number, at: DOMRect): void;
  pick(sheet: Sheet, cell: number): void;
}

const EDGE = 2; // pixels around the cells, for their rings
const CAPTION = 11; // pixels, at the size that Python chose
const LARGEST_CELL = 72;
const FONT = "px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

export class Sheet {
  readonly root: HTMLElement;
  readonly heading: HTMLElement;
  readonly grid: Grid;
  private canvas: HTMLCanvasElement;
  private size = { width: 0, height: 0 };
  private fitted = 1;
  private side = 1; // of a cell, in pixels
  private left = 0;
  private top = 0;
  private cursor = -1; // a square of the grid
  private drawn?: [Look, Theme];

  constructor(
    readonly tensor: Tensor,
    readonly view: View,
    title: string,
    detail: string,
    private listener: Listener,
  ) {
    this.grid = tensor.grids[view];
    const about = [detail, this.grid.part].filter(Boolean).join(", ");
    this.canvas = element("canvas", {
      tabindex: "0",
      role: "application",
      "aria-label": `${title}, ${about}. Arrow keys move, Enter picks, plus and minus zoom.`,
    });
    const hint = `${title}, ${about}. Click to see it alone, or with the others again.`;
    const words = [element("b", {}, title), " ", span("muted", about)];
    this.heading = element("button", { class: "heading", title: hint }, ...words);
    this.root = div("sheet", this.heading, this.canvas);
    this.root.dataset.name = title;
    this.listenToPointer();
    this.listenToKeys();
  }

  fit(side: number): void {
    const [width, height] = [this.grid.width, this.grid.height].map((n) => n * side + 2 * EDGE);
    this.size = { width: Math.ceil(width), height: Math.ceil(height) };
    this.canvas.style.cssText = `width:${this.size.width}px;height:${this.size.height}px`;
    this.side = this.fitted = side;
    this.pan(0, 0);
  }

  /** About a point of the canvas: by default the ringed cell, or the corner. */
  zoom(factor: number, about?: [number, number]): void {
    const ringed = this.cursor >= 0 ? this.cursor : this.square(this.drawn?.[0].rings[0] ?? -1);
    const [x, y] = about ?? (ringed < 0 ? [EDGE, EDGE] : this.centre(ringed));
    const side = Math.max(this.fitted, Math.min(this.side * factor, LARGEST_CELL));
    const growth = side / this.side - 1;
    this.side = side;
    this.pan((this.left + EDGE - x) * growth, (this.top + EDGE - y) * growth);
  }

  paint(look: Look, theme: Theme): void {
    this.drawn = [look, theme];
    const { canvas, grid, side, size } = this;
    const ratio = devicePixelRatio;
    const [width, height] = [size.width, size.height].map((length) => Math.round(length * ratio));
    const pen = canvas.getContext("2d");
    if (!pen || !width || !height) return;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });

    // Writing pixels is ten times as quick as a hundred thousand calls of fillRect.
    const image = pen.createImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const [step, gutter] = [(side * ratio) / 100, side * ratio >= 5 ? Math.round(ratio) : 0];
    const [x0, y0] = [(this.left + EDGE) * ratio, (this.top + EDGE) * ratio];
    const visible: number[] = [];
    for (let square = 0; square < grid.x.length; square++) {
      const left = Math.round(x0 + grid.x[square] * step);
      const top = Math.round(y0 + grid.y[square] * step);
      const right = Math.max(Math.round(x0 + (grid.x[square] + 100) * step) - gutter, left + 1);
      const bottom = Math.max(Math.round(y0 + (grid.y[square] + 100) * step) - gutter, top + 1);
      if (right <= 0 || bottom <= 0 || left >= width || top >= height) continue;
      const color = look.fill(grid.shows[square]);
      for (let y = Math.max(top, 0); y < Math.min(bottom, height); y++) {
        const end = y * width + Math.min(right, width);
        for (let at = y * width + Math.max(left, 0); at < end; at++) pixels[at] = color;
      }
      if (side >= 7) visible.push(square);
    }
    pen.putImageData(image, 0, 0);
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.textBaseline = "middle";
    this.letter(pen, visible, look, theme);
    this.caption(pen, theme);
    this.ring(pen, look, theme);
  }

  /** Where a cell is on the screen, after panning to it if it is out of sight. */
  locate(cell: number): DOMRect | null {
    const square = this.square(cell);
    if (square >= 0) this.reveal(square);
    return square < 0 ? null : this.onScreen(square);
  }

  private letter(pen: CanvasRenderingContext2D, squares: number[], look: Look, theme: Theme) {
    const { side } = this;
    const font = Math.min(12, Math.max(8.5, side * 0.33));
    const characters = side < 12 ? 0 : Math.floor((side - 2) / (0.6 * font));
    [pen.font, pen.textAlign, pen.lineWidth] = [font + FONT, "center", 1];
    // A cell without a label would seem to have no value, so all have theirs or none does.
    const labels = characters ? squares.map((n) => look.label(this.grid.shows[n], characters)) : [];
    const doFit = labels.every((label) => label.length <= characters);
    for (const [nth, square] of squares.entries()) {
      const [cell, [x, y], reach] = [this.grid.shows[square], this.centre(square), side / 2 - 1];
      const isCrossed = look.isCrossed?.(cell);
      const label = doFit && labels[nth];
      if (isCrossed || this.tensor.isPadding[cell]) {
        pen.strokeStyle = isCrossed ? theme.ink : `${theme.muted}80`;
        pen.beginPath();
        for (const slope of isCrossed ? [-1, 1] : [-1]) {
          pen.moveTo(x - reach, y - slope * reach);
          pen.lineTo(x + reach, y + slope * reach);
        }
        if (!(isCrossed && label)) pen.stroke();
      }
      if (label) {
        pen.fillStyle = isDark(look.fill(cell)) ? "#fff" : "#111";
        pen.fillText(label, x, y + 0.5);
      }
    }
  }

  private caption(pen: CanvasRenderingContext2D, theme: Theme): void {
    const font = Math.min(12, (CAPTION * this.side) / this.grid.pixels);
    [pen.font, pen.textAlign, pen.fillStyle] = [font + FONT, "left", theme.muted];
    for (const [x, y, text] of font < 6 ? [] : this.grid.captions) {
      pen.fillText(text, this.left + EDGE + x * this.side, this.top + EDGE + y * this.side);
    }
  }

  private ring(pen: CanvasRenderingContext2D, look: Look, theme: Theme): void {
    const side = Math.max(this.side, 7);
    [pen.strokeStyle, pen.lineWidth] = [theme.ink, 2];
    for (const square of look.rings.map((cell) => this.square(cell)).filter((n) => n >= 0)) {
      const [x, y] = this.centre(square);
      pen.strokeRect(x - side / 2, y - side / 2, side, side);
    }
  }

  private square(cell: number): number {
    return Array.prototype.indexOf.call(this.grid.shows, cell);
  }

  private centre(square: number): [number, number] {
    const along = (start: number, at: number) => start + EDGE + (at / 100 + 0.5) * this.side - 0.5;
    return [along(this.left, this.grid.x[square]), along(this.top, this.grid.y[square])];
  }

  private onScreen(square: number): DOMRect {
    const [[x, y], box, side] = [
      this.centre(square),
      this.canvas.getBoundingClientRect(),
      this.side,
    ];
    return new DOMRect(box.x + x + 0.5 - side / 2, box.y + y + 0.5 - side / 2, side, side);
  }

  private squareAt(event: MouseEvent): number {
    const box = this.canvas.getBoundingClientRect();
    const x = (100 * (event.clientX - box.x - this.left - EDGE)) / this.side;
    const y = (100 * (event.clientY - box.y - this.top - EDGE)) / this.side;
    const { x: xs, y: ys } = this.grid;
    for (let square = 0; square < xs.length; square++) {
      const [across, down] = [x - xs[square], y - ys[square]];
      if (across >= 0 && across < 100 && down >= 0 && down < 100) return square;
    }
    return -1;
  }

  private pan(across: number, down: number): void {
    const within = (start: number, cells: number, room: number) =>
      Math.min(0, Math.max(start, room - 2 * EDGE - cells * this.side));
    this.left = within(this.left + across, this.grid.width, this.size.width);
    this.top = within(this.top + down, this.grid.height, this.size.height);
    this.root.classList.toggle("zoomed", this.side > this.fitted);
    if (this.drawn) this.paint(...this.drawn);
  }

  private reveal(square: number): void {
    const excess = (at: number, room: number) =>
      Math.min(Math.max(at, this.side / 2), room - this.side / 2) - at;
    const [x, y] = this.centre(square);
    const [across, down] = [excess(x, this.size.width), excess(y, this.size.height)];
    if (across || down) this.pan(across, down);
  }

  private pointAt(square: number): void {
    this.cursor = square;
    const at = square < 0 ? new DOMRect() : this.onScreen(square);
    this.listener.point(this, square < 0 ? -1 : this.grid.shows[square], at);
  }

  private listenToPointer(): void {
    const { canvas } = this;
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      if (this.side > this.fitted) canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) {
        dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
        this.pan(event.movementX, event.movementY);
      }
      const square = this.squareAt(event);
      if (square !== this.cursor) this.pointAt(square);
    };
    canvas.onpointerleave = canvas.onblur = () => this.pointAt(-1);
    canvas.onclick = (event) => {
      if (dragged < 4) this.listener.pick(this, this.grid.shows[this.squareAt(event)] ?? -1);
    };
    // A plain wheel has to go on scrolling the notebook. A pinch comes with the control key.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const turn = Math.max(-40, Math.min(40, event.deltaY));
      this.zoom(Math.exp(-turn / 100), [event.offsetX, event.offsetY]);
    });
  }

  private listenToKeys(): void {
    const pick = () => this.cursor >= 0 && this.listener.pick(this, this.grid.shows[this.cursor]);
    const go = (square: number) => {
      if (square < 0 || square >= this.grid.x.length) return;
      this.reveal(square);
      this.pointAt(square);
    };
    const move = (across: number, down: number) => () => {
      const start = Math.max(this.square(this.drawn?.[0].rings[0] ?? -1), 0);
      go(this.cursor < 0 ? start : this.neighbour(across, down));
    };
    onKeys(this.canvas, {
      ArrowLeft: move(-1, 0),
      ArrowRight: move(1, 0),
      ArrowUp: move(0, -1),
      ArrowDown: move(0, 1),
      Home: () => go(0),
      End: () => go(this.grid.x.length - 1),
      Enter: pick,
      " ": pick,
      "+": () => this.zoom(1.5),
      "=": () => this.zoom(1.5),
      "-": () => this.zoom(1 / 1.5),
      "0": () => this.zoom(0),
    });
  }

  /** The nearest square in a direction. Straying sideways counts for much more than distance. */
  private neighbour(across: number, down: number): number {
    const { x, y } = this.grid;
    let [best, least] = [this.cursor, Number.POSITIVE_INFINITY];
    for (let square = 0; square < x.length; square++) {
      const [dx, dy] = [x[square] - x[this.cursor], y[square] - y[this.cursor]];
      const [ahead, aside] = [dx * across + dy * down, Math.abs(dx * down + dy * across)];
      if (ahead > 0 && ahead + 8 * aside < least) [best, least] = [square, ahead + 8 * aside];
    }
    return best;
  }
}
