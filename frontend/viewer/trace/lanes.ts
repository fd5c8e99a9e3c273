/** The tables of a step: each variable in each lane of a warp, and the warp's requests. */

import { type Child, div, element, span } from "../dom";
import { rank } from "../places";
import type { Track } from "../scene";
import { counted, valueText } from "../words";
import type { Playback } from "./playback";
import type { Access } from "./stage";

const [SECTOR, WORD] = [32, 4]; // bytes
const MOST_REQUESTS = 4;
const MOST_PARTS = 4; // of a vector or an array; the rest are in the cell's title

/** Variables that are the same in the whole group take one line between them. */
export function variables(
  playback: Playback,
  picked: number,
  pick: (item: number) => void,
): Child[] {
  const { stage, recording, active, warp } = playback;
  const [width, count] = [stage.scene.warpWidth, recording.items.length];
  const lanes = Array.from(
    { length: Math.min(width, count - warp * width) },
    (_, n) => warp * width + n,
  );
  const look = (lane: number) =>
    (active[lane] ? "" : "idle ") + (recording.items[lane] === picked ? "picked" : "");
  const [shared, rows] = [[] as Child[], [] as HTMLElement[]];
  for (const track of playback.variables) {
    const [values, fresh, name] = [
      playback.state(track, count),
      changed(track, playback.moment),
      track.name ?? "",
    ];
    const isSame = (n: number) =>
      Object.is(values.numbers[n], values.numbers[n % values.width]) &&
      values.unset[n] === values.unset[n % values.width];
    if (Array.from(values.unset).every((_, n) => isSame(n))) {
      const text = valueText(values, 0);
      if (text !== name)
        shared.push(span(fresh.size ? "fresh" : "", `${name} = ${clipped(text)}`), " ");
      continue;
    }
    const cells = lanes.map((lane) => {
      const attributes = {
        class: `${look(lane)} ${fresh.has(lane) ? "fresh" : ""}`,
        title: valueText(values, lane),
      };
      return element("td", attributes, clipped(valueText(values, lane, 4)));
    });
    rows.unshift(element("tr", {}, element("th", { scope: "row" }, name), ...cells));
  }
  const names = lanes.map((lane) => {
    const name = stage.crew.itemName(recording.items[lane]).replaceAll(" ", "");
    const cell = element("th", { class: look(lane), scope: "col" }, name);
    cell.onclick = () => pick(recording.items[lane]);
    return cell;
  });
  const head = element("tr", {}, element("th", {}, "work-item"), ...names);
  return [shared.length > 0 && div("shared", ...shared), element("table", {}, head, ...rows)];
}

function changed(track: Track, moment: number): Set<number> {
  const [first, end] = [rank(track.when, moment), rank(track.when, moment + 1)];
  return new Set(
    moment ? Array.from({ length: end - first }, (_, n) => track.index[first + n]) : [],
  );
}

function clipped(text: string): string {
  const parts = text.split(", ");
  return parts.length > MOST_PARTS ? `${parts.slice(0, MOST_PARTS).join(", ")}, …)` : text;
}

/** The counts are Python's, from the model that fills the margin. */
export function requests(playback: Playback): Child[] {
  const { stage, recording, warp } = playback;
  const { stroke, sectors, fewest, conflict } = recording.requests;
  const ours = playback.accesses().filter((one) => playback.warpOf(one.item) === warp);
  const made = Array.from(stroke, (_, n) => n).filter(
    (n) => recording.moment[stroke[n]] === playback.moment && recording.requests.warp[n] === warp,
  );
  const shown = made.slice(0, MOST_REQUESTS).map((n) => {
    const accesses = ours.filter((one) => one.stroke === stroke[n]);
    const [{ tensor, write }] = accesses;
    const expression = stage.launch.expressions[recording.accesses.site[stroke[n]]];
    const isLocal = tensor?.space === "local";
    const cost = isLocal
      ? conflict[n] > 1
        ? `${conflict[n]}-way bank conflict`
        : "no bank conflict"
      : `${counted(sectors[n], "sector")}, ${sectors[n] > fewest[n] ? `where ${fewest[n]} could do` : "the fewest possible"}`;
    const isWasteful = isLocal ? conflict[n] > 1 : sectors[n] >= 2 * fewest[n];
    const picture = isLocal ? banks(accesses, stage.scene.banks) : sectorsOf(accesses);
    const verb = `${counted(accesses.length, "lane")} ${write ? "write" : "read"}${accesses.length > 1 ? "" : "s"} `;
    const caption = div(
      "",
      verb,
      element("code", {}, expression),
      ": ",
      span(isWasteful ? "wasteful" : "", cost),
    );
    return div(`request ${write ? "write" : "read"}`, caption, picture);
  });
  return [
    ...shown,
    made.length > shown.length && div("muted", `and ${made.length - shown.length} more`),
  ];
}

function units(accesses: Access[], unit: number): number[] {
  const found = new Set<number>();
  for (const { offset, size } of accesses) {
    for (let n = Math.floor(offset / unit); n * unit < offset + size; n++) found.add(n);
  }
  return [...found].sort((a, b) => a - b);
}

/** A box for each sector that is fetched, with the words that are wanted filled in. */
function sectorsOf(accesses: Access[]): HTMLElement {
  const [words, per] = [new Set(units(accesses, WORD)), SECTOR / WORD];
  const boxes = units(accesses, SECTOR).map((sector) => {
    const parts = Array.from({ length: per }, (_, n) =>
      span(words.has(sector * per + n) ? "on" : ""),
    );
    return element(
      "span",
      { title: `bytes ${sector * SECTOR} to ${(sector + 1) * SECTOR - 1}` },
      ...parts,
    );
  });
  return div("sectors", ...boxes);
}

/** A column for each bank, as tall as the number of different words that are wanted from it. */
function banks(accesses: Access[], count: number): HTMLElement {
  const depths = new Array<number>(count).fill(0);
  for (const word of units(accesses, WORD)) depths[word % count]++;
  const tallest = Math.max(...depths, 3);
  const columns = depths.map((depth, bank) => {
    const column = element("span", { title: `bank ${bank}: ${counted(depth, "word")}` });
    column.style.setProperty("--depth", `${(100 * depth) / tallest}%`);
    return column;
  });
  return div("banks", ...columns);
}
