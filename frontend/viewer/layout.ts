/** A layout: the tensor beside its memory, and the sum that takes an element from one to the other. */

import { div, element, fill, span } from "./dom";
import type { Frame } from "./frame";
import { cellAt, digitsOf, indexAt, offsetOf } from "./places";
import type { LayoutScene } from "./scene";
import { type Listener, Sheet } from "./sheet";

export function showLayout(frame: Frame, scene: LayoutScene): void {
  const { coordinates: layout, picture } = scene;
  const isEmpty = layout.shape.includes("0");
  let picked = scene.start?.map(BigInt) ?? (isEmpty ? null : layout.axes.map(() => 0n));
  let pointed = -1;
  const sum = element("table", { class: "sum" });
  const answer = element("b", { class: "answer", role: "status" });
  const boxes = layout.axes.map((axis, n) => {
    const box = element("input", { type: "number", min: "0", "aria-label": axis });
    box.max = `${BigInt(layout.shape[n]) - 1n}`;
    box.style.width = `${box.max.length + 5}ch`;
    box.oninput = readBoxes;
    box.onkeydown = (event) => event.shiftKey || event.stopPropagation();
    return box;
  });

  function readBoxes(): void {
    const isWrong = ({ value, max }: HTMLInputElement) =>
      !/^\d+$/.test(value) || BigInt(value) > BigInt(max);
    const wrong = boxes.findIndex(isWrong);
    picked = wrong < 0 ? boxes.map((box) => BigInt(box.value)) : null;
    draw();
    if (wrong >= 0) fill(answer, `${layout.axes[wrong]} runs from 0 to ${boxes[wrong].max}`);
    for (const sheet of frame.sheets) sheet.locate(pickedCell());
  }

  function writeBoxes(): void {
    for (const [axis, box] of boxes.entries()) box.value = `${picked?.[axis] ?? ""}`;
  }

  function pickedCell(): number {
    return picked && picture ? cellAt(picture.tensor, Number(offsetOf(layout, picked))) : -1;
  }

  /** The table follows the pointer, and goes back to what was picked. */
  function draw(): void {
    const index =
      (picture && pointed >= 0 && indexAt(layout, picture.tensor.places[pointed])) || picked;
    const digits = index && digitsOf(layout, index);
    const cells = (tag: "th" | "td", texts: unknown[]) =>
      element("tr", {}, ...texts.map((text) => element(tag, {}, `${text}`)));
    const rows = layout.digits.map(([, , extent, stride], n) => {
      const term = digits ? [digits[n], digits[n] * BigInt(stride)] : ["", ""];
      return cells("td", [scene.digitNames[n], extent, stride, ...term]);
    });
    fill(sum, cells("th", ["digit", "extent", "stride", "value", "adds"]), ...rows);
    fill(answer, index && `(${index.join(", ")}) → offset ${offsetOf(layout, index)}`);
    if (!picture) return;
    const { tensor, shades } = picture;
    frame.paint(() => ({
      fill(cell) {
        const { blank, hues, paleHues } = frame.theme;
        return tensor.isPadding[cell]
          ? blank
          : (shades[cell] < 8 ? paleHues : hues)[shades[cell] % 8];
      },
      label: (cell) => ordinal(tensor.places[cell]),
      rings: [pickedCell(), pointed],
    }));
  }

  function ordinal(place: number): string {
    const index = indexAt(layout, place);
    return `${index?.reduce((count, n, axis) => count * BigInt(layout.shape[axis]) + n, 0n) ?? ""}`;
  }

  const listener: Listener = {
    point({ tensor }, cell, at) {
      pointed = cell;
      draw();
      const index = cell >= 0 && indexAt(layout, tensor.places[cell]);
      const named = index
        ? index.map((n, axis) => `${layout.axes[axis]}=${n}`).join(", ")
        : "padding";
      frame.say(cell < 0 ? "" : `${named}: offset ${tensor.places[cell]}`, at);
    },
    pick({ tensor }, cell) {
      picked = (cell >= 0 && indexAt(layout, tensor.places[cell])) || picked;
      writeBoxes();
      draw();
    },
  };

  const labels = boxes.map((box, axis) => element("label", {}, `${layout.axes[axis]} `, box));
  const key = picture
    ? `${picture.meaning} Numbers count the elements in logical order. Padding is struck out.`
    : isEmpty
      ? "It has no elements."
      : "It is too large to draw.";
  const side = div("aside", div("boxes", ...labels), answer, sum, span("muted", key));
  const formula = div("formula", scene.formula);
  frame.build([scene.title], [], formula, div("panes wide", frame.shelf, side));
  if (picture) {
    const shape = `(${layout.axes.join(", ")}) = ${layout.shape.join("×")}`;
    const stored = layout.isImage
      ? ["Image", "a square for each pixel"]
      : ["Memory", "left to right, then down"];
    frame.show([
      new Sheet(picture.tensor, "tensor", "Tensor", shape, listener),
      new Sheet(picture.tensor, "memory", stored[0], stored[1], listener),
    ]);
  }
  writeBoxes();
  draw();
}
