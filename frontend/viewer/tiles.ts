/** Winograd's tiles: which inputs an output's tile is made from, and which tiles read an input. */

import { Mark } from "./colors";
import { div, fill } from "./dom";
import type { Frame } from "./frame";
import type { Tensor, TilesScene } from "./scene";
import { type Listener, Sheet } from "./sheet";
import { counted } from "./words";

export function showTiles(frame: Frame, scene: TilesScene): void {
  const { m, r, padding } = scene;
  const [input, output] = scene.tensors;
  const story = div("story");
  story.role = "status";
  let picked: [Tensor, number] = [output, 0];

  const position = (tensor: Tensor, cell: number) => {
    const width = Number(tensor.shape[1]);
    return [Math.floor(cell / width), cell % width];
  };

  /** Along each axis, the tiles that hold a cell. */
  const tilesOf = (tensor: Tensor, cell: number) =>
    position(tensor, cell).map((at, axis) => {
      const tiles = Array.from({ length: Number(output.shape[axis]) / m }, (_, tile) => tile);
      const side = tensor === input ? m + r - 1 : m;
      return tiles.filter((tile) => at >= tile * m && at < tile * m + side);
    });

  const counts = Array.from(input.places, (cell) => tilesOf(input, cell)).map(
    ([down, across]) => down.length * across.length,
  );

  function draw(from: Tensor, focus: number): void {
    const [tiles, here] = [tilesOf(from, focus), position(from, focus)];
    frame.paint((tensor) => ({
      fill(cell) {
        const { marks, faded, blank } = frame.theme;
        const [at, side] = [position(tensor, cell), tensor === input ? m + r - 1 : m];
        const within = (start: number, length: number, axis: number) =>
          at[axis] >= start && at[axis] < start + length;
        if (tiles.every((some, axis) => some.some((tile) => within(tile * m, side, axis)))) {
          // The strong cells are those that a direct convolution would join to the one in focus.
          const starts = here.map((n) => (from === output ? n : n - r + 1));
          const isDirect = tensor !== from && starts.every((n, axis) => within(n, r, axis));
          if (tensor === input) return marks[isDirect ? Mark.Read : Mark.PaleRead];
          return marks[isDirect ? Mark.Write : Mark.PaleWrite];
        }
        if (tensor.isPadding[cell]) return blank;
        const chequer = (Math.floor(at[0] / m) + Math.floor(at[1] / m)) % 2;
        return faded[tensor === input ? Math.min(8 * (counts[cell] - 1), 31) : 24 * chequer];
      },
      label: (cell) => (tensor === input ? `${counts[cell]}` : ""),
      rings: tensor === from ? [focus] : [],
    }));
    const [row, column] = here.map((at) => at - (from === input ? padding : 0));
    const name = `${from.name}[${row}, ${column}]${from.isPadding[focus] ? ", off the image," : ""}`;
    const spans = tiles.map(
      ([tile]) => `${tile * m - padding} to ${tile * m - padding + m + r - 2}`,
    );
    fill(
      story,
      from === input
        ? `${name} is read by ${counted(counts[focus], "tile")}. Dark orange: the outputs that depend on it.`
        : `${name} is in tile (${tiles.join(", ")}), which reads input rows ${spans[0]} and columns ${spans[1]}. Bright blue: the ${r}×${r} inputs that it depends on.`,
    );
  }

  const listener: Listener = {
    point: ({ tensor }, cell) => (cell < 0 ? draw(...picked) : draw(tensor, cell)),
    pick({ tensor }, cell) {
      if (cell >= 0) picked = [tensor, cell];
    },
  };
  frame.build([scene.title], [], div("panes wide", frame.shelf), story);
  frame.show([
    new Sheet(input, "tensor", "input", "and how many tiles read each", listener),
    new Sheet(output, "tensor", "output", `in tiles of ${m}×${m}`, listener),
  ]);
  draw(...picked);
}
