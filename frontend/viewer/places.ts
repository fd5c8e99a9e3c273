/** From an element's coordinates to its offset and its cell, and back; and a work-item's ids. */

import type { Column, Coordinates, Launch, Tensor } from "./scene";

/** The value of each digit of an element's offset. */
export function digitsOf(layout: Coordinates, index: bigint[]): bigint[] {
  return layout.digits.map(([axis, divisor, extent]) => {
    return ((index[axis] + BigInt(layout.margins[axis])) / BigInt(divisor)) % BigInt(extent);
  });
}

export function offsetOf(layout: Coordinates, index: bigint[]): bigint {
  const terms = digitsOf(layout, index).map((digit, n) => digit * BigInt(layout.digits[n][3]));
  return terms.reduce((sum, term) => sum + term, 0n);
}

/** Null for padding, and for a place outside the array. */
export function indexAt(layout: Coordinates, place: number): bigint[] | null {
  if (place < 0 || place >= Number(layout.size)) return null;
  const index = layout.margins.map((margin) => -BigInt(margin));
  for (const [axis, divisor, extent, stride] of layout.digits) {
    index[axis] += ((BigInt(place) / BigInt(stride)) % BigInt(extent)) * BigInt(divisor);
  }
  return index.every((n, axis) => n >= 0 && n < BigInt(layout.shape[axis])) ? index : null;
}

export function nameAt(layout: Coordinates, place: number): string {
  const index = indexAt(layout, place);
  if (index) return index.length ? `${layout.name}[${index.join(", ")}]` : layout.name;
  const isInside = place >= 0 && place < Number(layout.size);
  return `place ${place}, ${isInside ? "padding of" : "outside"} ${layout.name}`;
}

/** How many of some ascending numbers are below `wanted`. */
export function rank(numbers: Column, wanted: number): number {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The cell that shows a place, or -1. */
export function cellAt(tensor: Tensor, place: number): number {
  const cell = tensor.places[place] === place ? place : rank(tensor.places, place);
  return tensor.places[cell] === place ? cell : -1;
}

/** Ids are flattened with axis 0 fastest. */
export function unflatten(flat: number, sizes: number[]): number[] {
  let rest = flat;
  return sizes.map((size) => {
    const id = rest % size;
    rest = (rest - id) / size;
    return id;
  });
}

export function idText(ids: number[]): string {
  return ids.length === 1 ? `${ids[0]}` : `(${ids.join(", ")})`;
}

export class Crew {
  readonly groupCounts: number[];

  constructor(private launch: Launch) {
    this.groupCounts = launch.globalSize.map((size, axis) => size / launch.localSize[axis]);
  }

  groupOf(item: number): number {
    const { globalSize, localSize } = this.launch;
    let [group, rest, weight] = [0, item, 1];
    for (let axis = 0; axis < globalSize.length; axis++) {
      group += Math.floor((rest % globalSize[axis]) / localSize[axis]) * weight;
      rest = Math.floor(rest / globalSize[axis]);
      weight *= this.groupCounts[axis];
    }
    return group;
  }

  globalId(item: number): number[] {
    const { globalSize, globalOffset } = this.launch;
    return unflatten(item, globalSize).map((id, axis) => id + globalOffset[axis]);
  }

  localId(item: number): number[] {
    const { globalSize, localSize } = this.launch;
    return unflatten(item, globalSize).map((id, axis) => id % localSize[axis]);
  }

  itemName(item: number): string {
    return idText(this.globalId(item));
  }

  groupName(group: number): string {
    return idText(unflatten(group, this.groupCounts));
  }

  fullName(item: number): string {
    return `work-item ${this.itemName(item)} of group ${this.groupName(this.groupOf(item))}`;
  }
}
