/** The bar that moves a work-group through time. */

import { button, div, element, fill, menu, onKeys, span } from "../dom";
import { Playback } from "./playback";
import type { Stage } from "./stage";
import type { Occasion } from "./stories";

const PACE = 350; // milliseconds for each step that is played

export class Controls {
  readonly root = div("controls");
  /** Null while the whole launch is shown. */
  playback: Playback | null = null;
  private playbacks: Playback[] = [];
  private timer = 0;
  private groups = menu("", [], () => {});
  private warps = menu("", [], () => {});
  private slider = element("input", { type: "range", min: "0", value: "0", "aria-label": "Step" });
  private pinned = element("input", { type: "checkbox" });
  private status = span("status");
  private play = button("Play", () => (this.timer ? this.pause() : this.start()));
  private leave = button("Whole launch", () => this.stop());

  constructor(private changed: () => void) {
    this.slider.oninput = () => this.go(this.slider.valueAsNumber);
    const [back, forward] = [() => this.step(-1), () => this.step(1)];
    onKeys(this.slider, {
      ArrowLeft: back,
      ArrowDown: back,
      ArrowRight: forward,
      ArrowUp: forward,
    });
    onKeys(this.root, { ",": back, ".": forward });
  }

  show(stage: Stage): void {
    const { launch, crew, scene } = stage;
    const recordings = [...launch.recordings];
    this.pause();
    this.playback = null;
    this.playbacks = recordings
      .sort((a, b) => a.group - b.group)
      .map((one) => new Playback(stage, one));
    const names = recordings.map(({ group }) => `group ${crew.groupName(group)}`);
    this.groups = menu("Work-group", names, () => this.go(this.playback?.moment ?? 0));
    this.groups.selectedIndex = recordings.indexOf(launch.recordings[0]);
    const length = Math.ceil(recordings[0].items.length / scene.warpWidth);
    this.warps = menu(
      "Warp",
      Array.from({ length }, (_, warp) => `warp ${warp}`),
      (warp) => this.choose(warp),
    );
    this.warps.hidden = length < 2;
    fill(
      this.root,
      this.groups,
      this.warps,
      button("◂", () => this.step(-1), "Step back (,)"),
      button("▸", () => this.step(1), "Step (.)"),
      this.play,
      element(
        "label",
        { title: "Go only to the next time that this statement runs" },
        this.pinned,
        "this statement",
      ),
      this.slider,
      this.status,
      this.leave,
    );
    this.update();
  }

  /** Whether any recording has it. */
  watch(occasion: Occasion): boolean {
    const inMenu = this.playbacks[this.groups.selectedIndex];
    for (const playback of [inMenu, ...this.playbacks]) {
      const moment = playback.find(occasion);
      if (moment < 0) continue;
      this.groups.selectedIndex = this.playbacks.indexOf(playback);
      if (occasion.item !== undefined) this.warps.selectedIndex = playback.warpOf(occasion.item);
      this.go(moment);
      return true;
    }
    return false;
  }

  /** To the next time that a line runs, or round to the first. */
  runTo(row: number): void {
    const moment = this.playback?.seek(1, row) ?? -1;
    if (moment >= 0) this.go(moment);
    else if (this.playback && this.playback.find({ row }) >= 0) this.watch({ row });
  }

  pin(): void {
    this.pinned.checked = true;
  }

  choose(warp: number): void {
    this.warps.selectedIndex = warp;
    this.go(this.playback?.moment ?? 0, false);
  }

  step(direction: number): boolean {
    const { playback, pinned } = this;
    const isPinned = playback && pinned.checked;
    const moment = isPinned
      ? playback.seek(direction)
      : (playback?.moment ?? -direction) + direction;
    const canMove = moment >= 0 && moment <= (playback?.last ?? 0);
    if (canMove) this.go(moment);
    return canMove;
  }

  /** With `follow`, a warp that is all waiting gives way to one that is not. */
  go(moment: number, follow = true): void {
    const playback = this.playbacks[this.groups.selectedIndex];
    playback.moment = Math.min(moment, playback.last);
    const [width, active] = [playback.stage.scene.warpWidth, Array.from(playback.active)];
    const start = this.warps.selectedIndex * width;
    if (follow && active.includes(1) && !active.slice(start, start + width).includes(1)) {
      this.warps.selectedIndex = Math.floor(active.indexOf(1) / width);
    }
    playback.warp = this.warps.selectedIndex;
    this.playback = playback;
    this.update();
    this.changed();
  }

  /** Back to the whole launch, ready to step through this group if it was recorded. */
  stop(group = -1): void {
    const nth = this.playbacks.findIndex(({ recording }) => recording.group === group);
    if (nth >= 0) this.groups.selectedIndex = nth;
    this.pause();
    this.playback = null;
    this.update();
    this.changed();
  }

  private start(): void {
    const { playback, pinned } = this;
    const { statement = [] } = playback?.recording ?? {};
    const first = Array.from(statement).indexOf(statement[playback?.moment ?? 0]);
    if (!this.step(1) && playback) this.go(pinned.checked ? first : 0);
    this.timer = setInterval(() => (this.root.isConnected && this.step(1)) || this.pause(), PACE);
    fill(this.play, "Pause");
  }

  private pause(): void {
    clearInterval(this.timer);
    this.timer = 0;
    fill(this.play, "Play");
  }

  private update(): void {
    const { playback, slider } = this;
    const { last, recording } = playback ?? this.playbacks[this.groups.selectedIndex];
    slider.max = `${last}`;
    slider.value = `${playback?.moment ?? 0}`;
    this.leave.disabled = !playback;
    const active = playback && Array.from(playback.active).filter(Boolean).length;
    const [at, end] = [playback?.moment ?? 0, last].map((n) =>
      (recording.first + n).toLocaleString("en"),
    );
    const text = playback
      ? `step ${at} of ${end}${recording.ending ? "" : "+"}, ${active} of ${recording.items.length} active`
      : `${end}${recording.ending ? "" : "+"} step${end === "1" && recording.ending ? "" : "s"}`;
    fill(this.status, text);
    slider.ariaValueText = playback ? `${text}, ${playback.stage.lineName(playback.row)}` : text;
  }
}
