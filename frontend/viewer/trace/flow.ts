/** Walk back from a cell through the values that made it, as `Trace.why` does in Python. */

import { cellAt, rank } from "../places";
import type { Flow, Tensor } from "../scene";
import type { Stage } from "./stage";

/** A read or a write on the way. */
export interface Touch {
  stage: Stage;
  row: number;
  item: number;
  write: boolean;
  tensor: Tensor | undefined;
  first: number;
  last: number;
}

type Places = Map<Tensor, Set<number>>;

export interface Trail {
  /** The write that left the value there comes first. */
  touches: Touch[];
  /** The places whose contents, as they were before these launches, flowed in. */
  sources: Places;
  /** Whether it came to a launch whose values are not all here. */
  isCut: boolean;
}

export function follow(stages: Stage[], tensor: Tensor, place: number): Trail {
  const trail: Trail = {
    touches: [],
    sources: new Map([[tensor, new Set([place])]]),
    isCut: false,
  };
  for (const stage of [...stages].reverse()) {
    const { flow, isWhole } = stage.launch;
    const [wanted, starts] = [trail.sources, [] as number[]];
    trail.sources = new Map();
    for (const [buffer, places] of wanted) {
      const last = flow?.last[stage.region(buffer)];
      const parts = last ? last.length / buffer.places.length : 1;
      for (const one of places) {
        const cell = cellAt(buffer, one);
        for (let part = 0; part < parts; part++) {
          const value = last && cell >= 0 ? last[cell * parts + part] : 0;
          if (value) starts.push(value);
          else add(trail.sources, buffer, one);
          trail.isCut ||= !value && stage.writes(buffer) && !(last && isWhole && cell >= 0);
        }
      }
    }
    if (flow) walk(stage, flow, starts, trail);
  }
  return trail;
}

function walk(stage: Stage, flow: Flow, pending: number[], trail: Trail): void {
  const firstValue = starts(flow, (step) => flow.count[step]);
  const firstInput = starts(flow, (step) => flow.count[step] * flow.arity[step]);
  const firstTouch = starts(flow, (step) => (flow.size[step] ? flow.count[step] : 0));
  const seen = new Uint8Array(firstValue[flow.count.length] + 1);
  pending.sort((a, b) => a - b);
  for (let value = pending.pop(); value; value = pending.pop()) {
    if (seen[value]) continue;
    seen[value] = 1;
    const step = rank(firstValue, value) - 1;
    const nth = value - 1 - firstValue[step];
    let isOriginal = false;
    for (let operand = 0; operand < flow.arity[step]; operand++) {
      const input = flow.inputs[firstInput[step] + operand * flow.count[step] + nth];
      if (input) pending.push(input);
      else isOriginal = true;
    }
    if (!flow.size[step]) continue;
    const at = firstTouch[step] + nth;
    const [tensor, write] = [stage.tensor(flow.region[at]), flow.write[step] > 0];
    const first = Math.floor(flow.offset[at] / (tensor?.itemsize ?? 1));
    const last = Math.floor((flow.offset[at] + flow.size[step] - 1) / (tensor?.itemsize ?? 1));
    const [row, item] = [flow.line[step], flow.item[at]];
    trail.touches.push({ stage, row, item, write, tensor, first, last });
    if (isOriginal && !write && tensor && stage.values(tensor, "before")) {
      for (let place = first; place <= last; place++) add(trail.sources, tensor, place);
    }
  }
}

function starts(flow: Flow, length: (step: number) => number): Float64Array {
  const sums = new Float64Array(flow.count.length + 1);
  for (let step = 0; step < flow.count.length; step++) sums[step + 1] = sums[step] + length(step);
  return sums;
}

function add(places: Places, tensor: Tensor, place: number): void {
  places.set(tensor, (places.get(tensor) ?? new Set<number>()).add(place));
}
