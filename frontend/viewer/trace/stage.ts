/** One launch of a scene, with the ways to look things up in it. */

import { Mark } from "../colors";
import { Crew, cellAt } from "../places";
import type { Accesses, Launch, Tensor, TraceScene, Values } from "../scene";

/** One work-item's access. `row` is its line, and `first` to `last` are the places it covers. */
export interface Access {
  stroke: number;
  item: number;
  offset: number;
  size: number;
  tensor: Tensor | undefined;
  first: number;
  last: number;
  row: number;
  write: boolean;
  bad: boolean;
}

export class Stage {
  readonly crew: Crew;

  constructor(
    readonly scene: TraceScene,
    readonly launch: Launch,
  ) {
    this.crew = new Crew(launch);
  }

  tensor(region: number): Tensor | undefined {
    return this.scene.tensors[this.launch.regions[region]];
  }

  region(tensor: Tensor): number {
    return this.launch.regions.indexOf(this.scene.tensors.indexOf(tensor));
  }

  writes(tensor: Tensor): boolean {
    return this.launch.written.includes(this.region(tensor));
  }

  /** Only a buffer has values here. */
  values(tensor: Tensor, when: "before" | "after"): Values | undefined {
    return this.scene.values[this.launch[when][this.scene.tensors.indexOf(tensor)]];
  }

  lineName(row: number): string {
    const [{ file, number } = {}, main] = [this.launch.rows[row], this.launch.rows[1]];
    return `line ${number ?? "?"}${file && file !== main.file ? ` of ${file}` : ""}`;
  }

  /**
   * Call `visit` for each access of the strokes that are wanted. Going through a quarter of a million
   * takes a few milliseconds, so nothing is indexed. The access is reused: copy it to keep it.
   */
  each(table: Accesses, isWanted: (stroke: number) => boolean, visit: (one: Access) => void): void {
    const one = {} as Access;
    for (let stroke = 0, at = 0; stroke < table.count.length; at += table.count[stroke++]) {
      if (!isWanted(stroke)) continue;
      one.stroke = stroke;
      one.tensor = this.tensor(table.region[stroke]);
      one.size = table.size[stroke];
      one.row = table.line[stroke];
      one.write = table.write[stroke] > 0;
      one.bad = table.bad[stroke] > 0;
      const itemsize = one.tensor?.itemsize ?? 1;
      for (let n = at, end = at + table.count[stroke]; n < end; n++) {
        one.item = table.item[n];
        one.offset = table.offset[n];
        one.first = Math.floor(one.offset / itemsize);
        one.last = Math.floor((one.offset + one.size - 1) / itemsize);
        visit(one);
      }
    }
  }

  /** The accesses to one place. Each work-group has its own copy of local memory. */
  touching(tensor: Tensor, place: number, group: number): Access[] {
    const [table, region, found] = [this.launch.accesses, this.region(tensor), [] as Access[]];
    this.each(
      table,
      (stroke) => table.region[stroke] === region,
      (one) => {
        if (one.first > place || one.last < place) return;
        if (tensor.space !== "local" || this.crew.groupOf(one.item) === group)
          found.push({ ...one });
      },
    );
    return found;
  }
}

export function markOf(one: Access): Mark {
  return one.bad ? Mark.Fault : one.write ? Mark.Write : Mark.Read;
}

/** What is lit: cells, work-items, which are the cells of a launch's `items`, and lines. */
export class Marks {
  readonly cells = new Map<Tensor, Uint8Array>();
  readonly rows = new Map<number, Mark>();
  readonly rings: [Tensor, number][] = [];

  light(tensor: Tensor | undefined, first: number, mark: Mark, last = first): void {
    if (!tensor) return;
    const marks = this.cells.get(tensor) ?? new Uint8Array(tensor.places.length);
    this.cells.set(tensor, marks);
    for (let place = first; place <= last; place++) {
      const cell = cellAt(tensor, place);
      if (cell >= 0 && marks[cell] < mark) marks[cell] = mark;
    }
  }

  line(row: number, mark: Mark): void {
    if (mark > (this.rows.get(row) ?? Mark.None)) this.rows.set(row, mark);
  }

  ring(tensor: Tensor | undefined, place: number): void {
    if (tensor) this.rings.push([tensor, cellAt(tensor, place)]);
  }
}
