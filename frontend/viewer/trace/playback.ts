/** A recorded work-group as it stands at one moment. */

import { Mark } from "../colors";
import { rank } from "../places";
import type { Recording, Tensor, Track, Values } from "../scene";
import { type Access, Marks, markOf, type Stage } from "./stage";
import type { Occasion } from "./stories";

export class Playback {
  moment = 0;
  warp = 0;
  private lanes: Map<number, number>;

  constructor(
    readonly stage: Stage,
    readonly recording: Recording,
  ) {
    this.lanes = new Map(Array.from(recording.items, (item, lane) => [item, lane]));
  }

  get last(): number {
    return this.recording.line.length - 1;
  }

  get row(): number {
    return this.recording.line[this.moment];
  }

  /** By flattened local id. */
  get active(): ArrayLike<number> {
    return this.recording.masks[this.recording.mask[this.moment]];
  }

  get variables(): Track[] {
    const { scopes, scope, tracks } = this.recording;
    return scopes[scope[this.moment]].map((track) => tracks[track]);
  }

  laneOf(item: number): number {
    return this.lanes.get(item) ?? -1;
  }

  warpOf(item: number): number {
    return Math.floor(this.laneOf(item) / this.stage.scene.warpWidth);
  }

  /** A track's changes so far, played over the values that it started from. */
  state(track: Track, length: number, start?: Values): Values {
    const { numbers, unset, width, texts } = track.values;
    const kind = numbers.constructor as new (length: number) => Float64Array;
    const now = {
      numbers: new kind(length * width),
      unset: new Uint8Array(length * width).fill(1),
    };
    if (start) {
      now.numbers.set(start.numbers);
      now.unset.set(start.unset);
    }
    const known = start?.texts ?? [];
    for (let change = 0, end = rank(track.when, this.moment + 1); change < end; change++) {
      for (let part = 0; part < width; part++) {
        const [from, to] = [change * width + part, track.index[change] * width + part];
        now.numbers[to] = texts ? numbers[from] + known.length : numbers[from];
        now.unset[to] = unset[from];
      }
    }
    return { ...now, width, texts: texts && known.concat(texts) };
  }

  values(tensor: Tensor): Values | undefined {
    const [region, before] = [this.stage.region(tensor), this.stage.values(tensor, "before")];
    const track = this.recording.tracks.find((one) => one.region === region);
    return track ? this.state(track, tensor.places.length, before) : before;
  }

  /** What the next statement touches. */
  accesses(): Access[] {
    const [{ accesses, moment }, found] = [this.recording, [] as Access[]];
    this.stage.each(
      accesses,
      (n) => moment[n] === this.moment,
      (one) => found.push({ ...one }),
    );
    return found;
  }

  /** The chosen warp's cells are strong, and the rest of the group's are pale. */
  marks(): Marks {
    const [marks, { items }, { active }] = [new Marks(), this.stage.launch, this];
    for (const [item, lane] of this.lanes) {
      marks.light(items, item, active[lane] ? Mark.Active : Mark.Waiting);
    }
    for (const one of this.accesses()) {
      const isStrong = one.bad || this.warpOf(one.item) === this.warp;
      const pale = one.write ? Mark.PaleWrite : Mark.PaleRead;
      marks.light(one.tensor, one.first, isStrong ? markOf(one) : pale, one.last);
    }
    marks.line(this.row, Mark.Active);
    return marks;
  }

  /** The first moment of an occasion, or -1. Of a line's statements, one that touches memory. */
  find({ item, row, tensor, place }: Occasion): number {
    const { accesses, moment, line, mask, masks } = this.recording;
    let found = -1;
    this.stage.each(
      accesses,
      (n) => found < 0 && accesses.line[n] === row,
      (one) => {
        const covers = place === undefined || (one.first <= place && place <= one.last);
        const isIt =
          covers && (tensor ?? one.tensor) === one.tensor && (item ?? one.item) === one.item;
        if (isIt) found = moment[one.stroke];
      },
    );
    if (found >= 0 || tensor) return found;
    const runs = (n: number) => item === undefined || masks[mask[n]][this.laneOf(item)];
    return Array.from(line).findIndex((at, n) => (row ?? at) === at && runs(n));
  }

  /** The next moment in a direction, on a row or else of the same statement; or -1. */
  seek(step: number, row?: number): number {
    const { line, statement } = this.recording;
    const [column, wanted] = row === undefined ? [statement, statement[this.moment]] : [line, row];
    let moment = this.moment + step;
    while (moment in column && column[moment] !== wanted) moment += step;
    return moment in column ? moment : -1;
  }
}
