/** What Python sends: see clkit/viz/viewer. Tables come as a column for each field. */

export type Column = ArrayLike<number> & Iterable<number>;

/** Memory is a row-major array with an axis for each digit: [axis, divisor, extent, stride]. */
export interface Coordinates {
  name: string;
  axes: string[];
  shape: string[];
  margins: string[];
  isImage: boolean;
  size: string;
  digits: [number, string, string, string][];
}

/** Lengths are in cells, and x and y in hundredths of one. `shows` indexes the tensor's places. */
export interface Grid {
  pixels: number;
  width: number;
  height: number;
  x: Column;
  y: Column;
  shows: Column;
  captions: [number, number, string][];
  part: string;
}

export type View = "tensor" | "memory";

/** `places` are the offsets that have cells. Whatever is known of a cell goes by its index there. */
export interface Tensor extends Coordinates {
  space: string;
  itemsize: number;
  places: Column;
  isPadding: Column;
  grids: Record<View, Grid>;
}

/** Each value is `width` numbers. With `texts`, the numbers index those. */
export interface Values {
  numbers: Column;
  unset: Column;
  width: number;
  texts: string[] | null;
}

/** A stroke is one read or write by `count` work-items. Only item and offset have a row for each. */
export type Accesses = Record<
  "count" | "line" | "site" | "region" | "size" | "write" | "bad" | "item" | "offset",
  Column
>;

/**
 * Steps that each made `count` values, numbered from 1. `inputs` goes by step, operand and value.
 * A step with a `size` touched memory, and its values have rows in region, offset and item.
 * `last` holds, by region, the values that are in each cell at the end; 0 is what was there before.
 */
export interface Flow
  extends Record<
    "count" | "arity" | "line" | "size" | "write" | "inputs" | "region" | "offset" | "item",
    Column
  > {
  last: Record<number, Column>;
}

/** Changes to a variable, by work-item, or to the array that is a region, by cell. */
export interface Track {
  name?: string;
  region?: number;
  when: Column;
  index: Column;
  values: Values;
}

/** A work-group's run. A moment is just before a statement; `moment` has one for each stroke. */
export interface Recording {
  group: number;
  first: number;
  items: Column;
  ending: string;
  line: Column;
  statement: Column;
  mask: Column;
  masks: Column[];
  scope: Column;
  scopes: number[][];
  printed: Column;
  prints: string[];
  tracks: Track[];
  moment: Column;
  accesses: Accesses;
  requests: Record<"stroke" | "warp" | "sectors" | "fewest" | "conflict", Column>;
}

export interface Row {
  heading?: string;
  file?: string;
  number?: number | null;
  words?: [string, string][];
  notes?: [string, boolean][];
}

/** Wherever a field is called `line` or `row`, it indexes the launch's rows. */
export interface Finding {
  kind: string;
  row: number;
  message: string;
  cause: string;
  items: Column;
  arrived: Column;
  parties: { item: number; line: number; write: boolean; region: number; offset: number }[];
}

/** `regions` index the scene's tensors, and `before` and `after` lead from those to its values. */
export interface Launch {
  name: string;
  grid: string;
  globalSize: number[];
  globalOffset: number[];
  localSize: number[];
  groups: Column;
  isWhole: boolean;
  items: Tensor;
  rows: Row[];
  entry: number;
  expressions: string[];
  regions: number[];
  written: number[];
  before: Record<number, number>;
  after: Record<number, number>;
  accesses: Accesses;
  flow: Flow | null;
  findings: Finding[];
  recordings: Recording[];
}

export interface TraceScene {
  kind: "trace";
  title: string[];
  notes: string[];
  epilogue: string[];
  model: string;
  warpWidth: number;
  banks: number;
  tensors: Tensor[];
  buffers: number[];
  values: Values[];
  launches: Launch[];
  start: {
    launch: number;
    position: number | null;
    colorBy: "value" | "group" | "item";
    arrays: string;
    item: number | null;
    cell: [number, number] | null;
    line: [string, number] | null;
  };
}

export interface LayoutScene {
  kind: "layout";
  title: string;
  formula: string;
  coordinates: Coordinates;
  digitNames: string[];
  start: string[] | null;
  picture: { tensor: Tensor; shades: Column; meaning: string } | null;
}

export interface TilesScene {
  kind: "tiles";
  title: string;
  tensors: [Tensor, Tensor];
  m: number;
  r: number;
  padding: number;
}

export type Scene = TraceScene | LayoutScene | TilesScene;
