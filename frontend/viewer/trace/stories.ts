/** What lights up, and what is said, for each kind of thing that can be picked or pointed at. */

import { Mark } from "../colors";
import { type Child, element, span } from "../dom";
import { cellAt, idText, indexAt, nameAt } from "../places";
import type { Finding, Tensor, Values } from "../scene";
import { counted, listed, valueText } from "../words";
import { follow } from "./flow";
import { type Access, Marks, markOf, type Stage } from "./stage";

/** A statement to go and watch: the first on that row at which the work-item touches that place. */
export interface Occasion {
  item?: number;
  row?: number;
  tensor?: Tensor;
  place?: number;
}

export interface Story {
  marks: Marks;
  /** Each may end in a link to its occasion. */
  lines: { text: Child; occasion?: Occasion }[];
  /** Whose local memory the marks are in. */
  group?: number;
  /** What the pale marks mean. */
  pale?: string;
}

export function aboutCell(stages: Stage[], tensor: Tensor, place: number, group: number): Story {
  const [stage, marks] = [stages[stages.length - 1], new Marks()];
  const accesses = stage.touching(tensor, place, group);
  const values = stage.values(tensor, "after");
  const name = nameAt(tensor, place) + equals(tensor, place, values);
  marks.ring(tensor, place);
  const { touches, sources, isCut } = follow(stages, tensor, place);
  const [store] = touches;
  if (!store) {
    const writers = accesses.filter((one) => one.write && !one.bad);
    for (const one of accesses) lightWho(stage, marks, one);
    const lines: Story["lines"] = [name, ...whoTouched(stage, tensor, accesses)].map((text) => ({
      text,
    }));
    if (accesses.length) lines[0].occasion = { ...(writers.at(-1) ?? accesses[0]), place };
    if (!writers.length || !values) return { marks, lines };
    const { item } = writers[writers.length - 1];
    const text =
      "Its values were too many to follow here, so all that its writer read is lit. trace.why follows one element.";
    const { marks: footprint, group } = aboutItem(stage, item);
    footprint.ring(tensor, place);
    return { marks: footprint, lines: [...lines, { text }], group };
  }

  for (const touch of touches) {
    const isHere = touch.stage === stage;
    marks.light(touch.tensor, touch.first, Mark.Read, touch.last);
    if (!isHere) continue;
    marks.light(stage.launch.items, touch.item, Mark.Read);
    marks.line(touch.row, Mark.Read);
  }
  marks.light(tensor, place, Mark.Write);
  if (store.stage === stage) lightWho(stage, marks, store);
  const who = `Stored by ${store.stage.crew.fullName(store.item)}, on ${store.stage.lineName(store.row)}.`;
  const parts = [...sources].map(([source, places]) => {
    const sorted = [...places].sort((a, b) => a - b);
    const names = listed(sorted, (one) => nameAt(source, one), 5);
    return `${counted(sorted.length, "element")} of ${source.name}: ${names}`;
  });
  const lines: Story["lines"] = [
    { text: span("", element("b", {}, name), ". ", who), occasion: { ...store, place } },
    ...parts.sort().map((part) => ({ text: `From ${part}` })),
  ];
  if (!parts.length) lines.push({ text: "No element of any array flows into it." });
  if (isCut) lines.push({ text: "The trail ends early, at a launch that is not all here." });
  return { marks, lines, group: store.stage.crew.groupOf(store.item) };
}

export function aboutItem(stage: Stage, item: number): Story {
  const { crew, launch } = stage;
  const [marks, group] = [new Marks(), crew.groupOf(item)];
  const touched = { Reads: new Map<Tensor, Set<number>>(), Writes: new Map<Tensor, Set<number>>() };
  const isOurs = new Map<number, boolean>();
  for (const other of launch.items.places) {
    if (crew.groupOf(other) === group) isOurs.set(other, true);
  }
  for (const other of isOurs.keys()) marks.light(launch.items, other, Mark.Waiting);
  stage.each(
    launch.accesses,
    () => true,
    (one) => {
      if (!one.tensor || !isOurs.has(one.item)) return;
      if (one.item !== item) {
        return marks.light(
          one.tensor,
          one.first,
          one.write ? Mark.PaleWrite : Mark.PaleRead,
          one.last,
        );
      }
      marks.light(one.tensor, one.first, markOf(one), one.last);
      marks.line(one.row, markOf(one));
      const known = touched[one.write ? "Writes" : "Reads"];
      const places = known.get(one.tensor) ?? new Set();
      for (let place = one.first; place <= one.last; place++) places.add(place);
      known.set(one.tensor, places);
    },
  );
  marks.light(launch.items, item, Mark.Active);
  marks.ring(launch.items, item);
  const name = `Work-item ${crew.itemName(item)}: local id ${idText(crew.localId(item))} in group ${crew.groupName(group)}`;
  const isHeld = Array.prototype.includes.call(launch.groups, group);
  const lines: Story["lines"] = [{ text: name, occasion: isHeld ? { item } : undefined }];
  for (const [verb, known] of Object.entries(touched)) {
    for (const [tensor, places] of known) {
      const names = listed(
        [...places].sort((a, b) => a - b),
        (place) => nameAt(tensor, place),
      );
      lines.push({
        text: `${verb} ${places.size.toLocaleString("en")} of ${tensor.name}: ${names}`,
      });
    }
  }
  if (lines.length === 1)
    lines.push({ text: isHeld ? "It touches no memory." : "Not traced, or not shown." });
  return { marks, lines, group, pale: "by the rest of its group" };
}

export function aboutLine(stage: Stage, row: number): Story {
  const [table, marks] = [stage.launch.accesses, new Marks()];
  const counts = new Map<string, number>();
  for (let stroke = 0; stroke < table.count.length; stroke++) {
    if (table.line[stroke] !== row) continue;
    const name = stage.tensor(table.region[stroke])?.name ?? "no array";
    const kind = `${table.write[stroke] ? "writes" : "reads"} ${name}`;
    counts.set(kind, (counts.get(kind) ?? 0) + table.count[stroke]);
  }
  stage.each(
    table,
    (stroke) => table.line[stroke] === row,
    (one) => {
      marks.light(one.tensor, one.first, markOf(one), one.last);
      marks.light(stage.launch.items, one.item, Mark.Active);
    },
  );
  marks.line(row, Mark.Active);
  const parts = [...counts].map(
    ([kind, count]) => `${kind} ${count === 1 ? "once" : counted(count, "time")}`,
  );
  const text = `Here, ${stage.lineName(row)} ${parts.join(", and ") || "touches no memory"}.`;
  const runs = stage.launch.recordings.some(({ line }) => Array.prototype.includes.call(line, row));
  return { marks, lines: [{ text, occasion: runs ? { row } : undefined }] };
}

export function aboutFinding(stage: Stage, finding: Finding): Story {
  const { crew, launch } = stage;
  const [marks, items, [party]] = [new Marks(), new Set(finding.items), finding.parties];
  const isBarrier = finding.kind === "barrier-divergence";
  for (const item of items)
    marks.light(launch.items, item, party && finding.kind === "race" ? Mark.PaleWrite : Mark.Fault);
  marks.line(finding.row, Mark.Fault);
  const lines: Story["lines"] = [];
  if (isBarrier) {
    const came = marks.cells.get(launch.items);
    for (const item of finding.arrived) if (came) came[cellAt(launch.items, item)] = Mark.Active;
    const text = `Green: the ${finding.arrived.length} of its ${items.size} work-items that reach the barrier.`;
    lines.push({
      text,
      occasion: { item: finding.arrived[0] ?? finding.items[0], row: finding.row },
    });
  } else if (!party) {
    lines.push({
      text: `In ${counted(items.size, "work-item")}.`,
      occasion: { item: finding.items[0], row: finding.row },
    });
  }
  const table = launch.accesses;
  stage.each(
    table,
    (stroke) => table.bad[stroke] > 0 && table.line[stroke] === finding.row,
    (one) => {
      marks.light(one.tensor, one.first, Mark.Fault, one.last);
    },
  );
  for (const { item, line: row, write, region, offset } of finding.parties) {
    const tensor = stage.tensor(region);
    const place = Math.floor(offset / (tensor?.itemsize ?? 1));
    marks.light(tensor, place, Mark.Fault);
    marks.light(launch.items, item, Mark.Fault);
    marks.line(row, Mark.Fault);
    marks.ring(tensor, place);
    marks.ring(launch.items, item);
    const what = `${write ? "writes" : "reads"} ${tensor ? nameAt(tensor, place) : "a bad address"}`;
    const text = `On ${stage.lineName(row)}, ${crew.fullName(item)} ${what}.`;
    lines.push({ text, occasion: { item, row, tensor, place } });
  }
  return { marks, lines, group: crew.groupOf(party?.item ?? finding.items[0]) };
}

/** For the tip. It lights who touched the cell, and all else that its writer wrote there. */
export function glanceAtCell(
  stages: Stage[],
  stage: Stage,
  tensor: Tensor,
  place: number,
  group: number,
  values: Values | undefined,
): Story {
  const marks = new Marks();
  const before = stage.values(tensor, "before");
  const [now, then] = [values, before].map((some) => equals(tensor, place, some));
  const was = then !== now && then.startsWith(" =") ? `, was${then.slice(2)}` : "";
  const texts: Child[] = [
    nameAt(tensor, place) + now + was,
    `Offset ${place}, byte ${place * tensor.itemsize}.`,
  ];
  const users = stages.filter((one) => one.region(tensor) >= 0);
  for (const user of users) {
    const accesses = user.touching(tensor, place, group);
    const prefix = users.length > 1 ? `Launch ${user.launch.name}. ` : "";
    const silent = users.length > 1 && !accesses.length && user !== stage;
    texts.push(...(silent ? [] : whoTouched(user, tensor, accesses)).map((text) => prefix + text));
    if (user === stage) for (const one of accesses) lightWho(stage, marks, one);
    const [table, writer] = [user.launch.accesses, accesses.findLast((one) => one.write)];
    const isWrite = (n: number) => table.write[n] > 0 && user.tensor(table.region[n]) === tensor;
    if (!writer) continue;
    user.each(table, isWrite, (one) => {
      if (one.item === writer.item) marks.light(tensor, one.first, markOf(one), one.last);
    });
  }
  if (tensor.space === "local")
    texts.push(`This is the copy of group ${stage.crew.groupName(group)}.`);
  marks.ring(tensor, place);
  return { marks, lines: texts.map((text) => ({ text })) };
}

function equals(tensor: Tensor, place: number, values: Values | undefined): string {
  const cell = cellAt(tensor, place);
  if (!values || cell < 0 || (!indexAt(tensor, place) && !tensor.isPadding[cell])) return "";
  const text = valueText(values, cell);
  return text === "?" ? " has no value" : ` = ${text}`;
}

function lightWho(stage: Stage, marks: Marks, one: Pick<Access, "item" | "row" | "write">): void {
  const mark = markOf(one as Access);
  marks.light(stage.launch.items, one.item, mark);
  marks.line(one.row, mark);
}

function whoTouched(stage: Stage, tensor: Tensor, accesses: Access[]): string[] {
  const texts = [true, false].flatMap((write) => {
    const ours = accesses.filter((one) => one.write === write);
    const items = [...new Set(ours.map((one) => one.item))].sort((a, b) => a - b);
    const rows = [...new Set(ours.map((one) => one.row))];
    const times = ours.length > items.length ? ` ${counted(ours.length, "time")}` : "";
    const who =
      items.length === 1
        ? stage.crew.fullName(items[0])
        : `${counted(items.length, "work-item")}: ${listed(items, (item) => stage.crew.itemName(item))}`;
    const where = listed(rows, (row) => stage.lineName(row));
    return ours.length ? [`${write ? "Written" : "Read"}${times} by ${who}, on ${where}.`] : [];
  });
  if (texts.length) return texts;
  const isKnown = stage.launch.isWhole || tensor.space === "local";
  return [
    isKnown ? "Neither read nor written." : "Not traced: none of the groups here touches it.",
  ];
}
