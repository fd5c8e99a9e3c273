/** The colour and the label of each cell, when nothing lights it. */

import { type Color, PURPLE, SHADES, type Theme } from "../colors";
import { cellAt, unflatten } from "../places";
import type { Tensor, Values } from "../scene";
import type { Look } from "../sheet";
import { shortText } from "../words";
import type { Stage } from "./stage";

export type Plain = Pick<Look, "fill" | "label">;

/** From the least value to the greatest. NaN and the infinities are purple. */
export function byValue(values: Values | undefined, theme: Theme, isFaded: boolean): Plain {
  if (!values) return { fill: () => theme.blank, label: () => "" };
  const { numbers, unset, width } = values;
  const texts = values.texts?.map(Number);
  const at = (cell: number) => (texts ? texts[numbers[cell * width]] || 0 : numbers[cell * width]);
  let [least, most] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let cell = 0; cell * width < numbers.length; cell++) {
    const number = at(cell);
    if (unset[cell * width] || !Number.isFinite(number)) continue;
    if (number < least) least = number;
    if (number > most) most = number;
  }
  const [ramp, scale] = [isFaded ? theme.faded : theme.ramp, (SHADES - 1) / (most - least || 1)];
  return {
    fill(cell) {
      if (unset[cell * width]) return theme.blank;
      return ramp[Math.round((at(cell) - least) * scale)] ?? PURPLE;
    },
    label: (cell, room) => (unset[cell * width] ? "" : shortText(values, cell, room)),
  };
}

/** Each cell has the colour and the flattened id of its writer's group, or of its local id. */
export function byWriter(
  stage: Stage,
  tensor: Tensor,
  kind: string,
  palette: Color[],
  blank: Color,
): Plain {
  const { crew, launch } = stage;
  const [table, region] = [launch.accesses, stage.region(tensor)];
  const writers = new Float64Array(tensor.places.length).fill(-1);
  if (tensor === launch.items) writers.set(tensor.places);
  const isWrite = (n: number) => table.region[n] === region && table.write[n] > 0 && !table.bad[n];
  stage.each(table, isWrite, (one) => {
    for (let place = one.first; place <= one.last; place++) {
      const cell = cellAt(tensor, place);
      if (cell >= 0) writers[cell] = Math.max(writers[cell], one.item);
    }
  });
  const sizes = kind === "group" ? crew.groupCounts : launch.localSize;
  const ids = writers.map((item) => {
    if (item < 0 || kind === "group") return item < 0 ? -1 : crew.groupOf(item);
    return crew.localId(item).reduceRight((flat, id, axis) => flat * sizes[axis] + id, 0);
  });
  const hues = ids.map((id) =>
    unflatten(id, sizes).reduce((sum, n, axis) => sum + n * (1 + 2 * axis), 0),
  );
  return {
    fill: (cell) => (ids[cell] < 0 ? blank : palette[hues[cell] % palette.length]),
    label: (cell) => (ids[cell] < 0 ? "" : `${ids[cell]}`),
  };
}

/** Work-groups as a chequerboard, with those that are not held left blank. */
export function byGroup(stage: Stage, theme: Theme): Plain {
  const { crew, launch } = stage;
  const tones = new Map<number, Color>();
  for (const group of launch.groups) {
    const parity = unflatten(group, crew.groupCounts).reduce((sum, id) => sum + id) % 2;
    tones.set(group, theme.faded[parity ? SHADES - 1 : 4]);
  }
  const colors = Uint32Array.from(
    launch.items.places,
    (item) => tones.get(crew.groupOf(item)) ?? theme.blank,
  );
  const isFlat = launch.globalSize.length === 1;
  return {
    fill: (cell) => colors[cell],
    label: (cell) => (isFlat ? crew.itemName(launch.items.places[cell]) : ""),
  };
}
