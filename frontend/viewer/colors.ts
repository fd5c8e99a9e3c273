/** Colours as the pixels of a canvas. The hues are Okabe and Ito's, as in clkit/viz/style.py. */

export type Color = number;

function rgb(hex: number): Color {
  return (0xff000000 | ((hex & 0xff) << 16) | (hex & 0xff00) | (hex >> 16)) >>> 0;
}

const HEXES = [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0xf0e442, 0x5f6b7a];
export const HUES = HEXES.map(rgb);
export const [BLUE, ORANGE, GREEN, RED, PURPLE, SKY] = HUES;

export function mix(from: Color, to: Color, share: number): Color {
  const channel = (shift: number) =>
    Math.round(((from >> shift) & 0xff) * (1 - share) + ((to >> shift) & 0xff) * share) << shift;
  return (0xff000000 | channel(0) | channel(8) | channel(16)) >>> 0;
}

export function isDark(color: Color): boolean {
  return 0.3 * (color & 0xff) + 0.59 * ((color >> 8) & 0xff) + 0.11 * ((color >> 16) & 0xff) < 120;
}

/** What a cell, a line or a work-item has to do with what is picked. Later ones win. */
export enum Mark {
  None,
  Waiting,
  PaleRead,
  PaleWrite,
  Active,
  Read,
  Write,
  Fault,
}

export const SHADES = 32;

export class Theme {
  readonly ink: string;
  readonly muted: string;
  readonly paper: Color;
  /** For values, from the least to the greatest; and the same when something else stands out. */
  readonly ramp: Color[];
  readonly faded: Color[];
  readonly marks: Color[];
  readonly hues: Color[];
  readonly paleHues: Color[];
  readonly blank: Color;

  constructor(readonly isDark: boolean) {
    [this.ink, this.muted] = isDark ? ["#fff", "#aab3bd"] : ["#1c2128", "#59636e"];
    this.paper = rgb(isDark ? 0x141414 : 0xffffff);
    const tint = (color: Color, share: number) => mix(this.paper, color, share);
    const slate = rgb(isDark ? 0xb4bfcc : 0x3d4a5c);
    const ramp = (low: number, high: number) =>
      Array.from({ length: SHADES }, (_, n) => tint(slate, low + ((high - low) * n) / SHADES));
    [this.ramp, this.faded, this.blank] = [ramp(0.13, 0.75), ramp(0.12, 0.3), tint(slate, 0.055)];
    const read = isDark ? SKY : BLUE;
    const pale = [GREEN, read, ORANGE].map((color) => tint(color, 0.42));
    this.marks = [0, ...pale, GREEN, read, ORANGE, RED];
    [this.hues, this.paleHues] = [0.8, 0.4].map((share) => HUES.map((hue) => tint(hue, share)));
  }
}

/** A page is dark if its text is light, whichever program shows the notebook. */
export function themeOf(host: Element): Theme {
  const [red, green, blue] = (getComputedStyle(host).color.match(/[\d.]+/g) ?? []).map(Number);
  return new Theme(!isDark((blue << 16) | (green << 8) | red));
}
