/** A trace: source, arrays and work-items, which all light up for whatever is picked in any. */

import { Mark, type Theme } from "../colors";
import { button, type Child, div, element, fill, menu, onKeys, span } from "../dom";
import type { Frame } from "../frame";
import { cellAt } from "../places";
import type { Finding, Tensor, TraceScene, Values, View } from "../scene";
import { type Listener, type Look, Sheet } from "../sheet";
import { Controls } from "./controls";
import { requests, variables } from "./lanes";
import { byGroup, byValue, byWriter, type Plain } from "./looks";
import { Source, type SourceListener } from "./source";
import { Marks, markOf, Stage } from "./stage";
import {
  aboutCell,
  aboutFinding,
  aboutItem,
  aboutLine,
  glanceAtCell,
  type Occasion,
  type Story,
} from "./stories";

const COLORINGS = { value: "values", group: "writer's group", item: "writer's local id" };
const VIEWS: Record<string, View[]> = {
  "as tensors": ["tensor"],
  "as memory": ["memory"],
  "as both": ["tensor", "memory"],
};
const INVITATION =
  "Point at anything. Click an output to see what flowed into it, or a line or a work-item to see its cells.";

export class TraceViewer implements Listener, SourceListener {
  private stages: Stage[];
  private stage: Stage;
  private source = new Source(this);
  private controls = new Controls(() => this.stepped());
  private below = element("div", {
    class: "below",
    tabindex: "0",
    role: "region",
    "aria-label": "Details",
  });
  private glance = element("div", { class: "glance", role: "status" });
  private launches: HTMLSelectElement;
  private views: View[];
  private colorBy: string;
  /** What was clicked and what is under the pointer; and the work-item and group that matter. */
  private picked: Story | null = null;
  private pointed: Marks | null = null;
  private item = -1;
  private group = 0;
  private stepMarks = new Marks();
  /** Kept until the launch, the moment, the colouring or the theme changes. */
  private plain = new Map<Tensor, Plain[]>();
  private plainTheme?: Theme;

  constructor(
    private frame: Frame,
    private scene: TraceScene,
  ) {
    const { start, launches } = scene;
    this.stages = launches.map((launch) => new Stage(scene, launch));
    this.stage = this.stages[start.launch];
    this.colorBy = start.colorBy;
    this.views = VIEWS[start.arrays];
    this.launches = menu(
      "Launch",
      launches.map(({ name }) => name),
      (n) => this.open(this.stages[n]),
    );
    const colorings = menu("What the colours show", Object.values(COLORINGS), (n) => {
      this.colorBy = Object.keys(COLORINGS)[n];
      this.plain.clear();
      this.paint();
    });
    colorings.selectedIndex = Object.keys(COLORINGS).indexOf(this.colorBy);
    const views = menu("Arrays", Object.keys(VIEWS), (n) => {
      this.views = Object.values(VIEWS)[n];
      this.shelve();
    });
    views.value = start.arrays;
    const findings = this.stages.flatMap((stage) =>
      stage.launch.findings.map((finding) =>
        button(`${finding.kind}, ${stage.lineName(finding.row)}`, () => {
          if (stage !== this.stage) this.open(stage);
          this.pickFinding(finding);
        }),
      ),
    );
    frame.build(
      scene.title,
      [launches.length > 1 && this.launches, views, colorings],
      scene.notes.length > 0 && div("notes", ...scene.notes.map((note) => div("", note))),
      findings.length > 1 && div("findings", ...findings),
      div("panes", this.source.root, frame.shelf),
      this.controls.root,
      div("bottom", this.below, this.glance),
    );
    onKeys(frame.root, {
      ",": () => this.controls.step(-1),
      ".": () => this.controls.step(1),
      Backspace: () => this.tell(null),
    });
    this.open(this.stage);
  }

  /** Open at whatever Python asked for, or else at the first finding. */
  begin(): void {
    const { cell, item, line, position } = this.scene.start;
    const { launch } = this.stage;
    this.source.reveal(launch.entry, true);
    const row = launch.rows.findIndex(
      ({ file, number }) => file === line?.[0] && number === line?.[1],
    );
    const tensor = cell && this.stage.tensor(cell[0]);
    if (position !== null) this.controls.go(position - launch.recordings[0].first);
    else if (cell && tensor && !line) this.pickCell(tensor, cell[1]);
    else if (item !== null) this.pickItem(item);
    else if (line && this.controls.watch({ row, tensor: tensor ?? undefined })) this.controls.pin();
    else if (line) this.pickLine(row);
    else if (launch.findings.length) this.pickFinding(launch.findings[0]);
  }

  point({ tensor }: Sheet, cell: number, at: DOMRect): void {
    const [{ stage }, { playback }, place] = [this, this.controls, tensor.places[cell]];
    let story: Story | null = null;
    if (cell >= 0 && tensor === stage.launch.items) story = aboutItem(stage, place);
    else if (cell >= 0)
      story = glanceAtCell(this.stages, stage, tensor, place, this.group, this.values(tensor));
    this.pointed = story?.marks ?? null;
    if (story && playback)
      this.pointed = this.duringStep(story.marks, tensor === stage.launch.items ? place : -1);
    this.paint();
    const [first, ...rest] = story?.lines.map(({ text }) => text) ?? [];
    this.frame.say(typeof first === "string" ? first : "", at);
    fill(this.glance, first && element("b", {}, first), ...rest.map((text) => div("", text)));
  }

  pick({ tensor }: Sheet, cell: number): void {
    fill(this.glance);
    if (cell < 0) this.tell(null);
    else if (tensor === this.stage.launch.items) this.pickItem(tensor.places[cell]);
    else this.pickCell(tensor, tensor.places[cell]);
  }

  pointAtLine(row: number): void {
    const isFree = row >= 0 && !this.picked && !this.controls.playback;
    if (!isFree && !this.pointed) return;
    this.pointed = isFree ? aboutLine(this.stage, row).marks : null;
    this.paint();
  }

  pickLine(row: number): void {
    if (this.controls.playback) this.controls.runTo(row);
    else this.tell(aboutLine(this.stage, row));
    this.source.reveal(row);
  }

  pickFinding(finding: Finding): void {
    this.tell(aboutFinding(this.stage, finding));
    this.source.reveal(finding.row);
    for (const ring of this.picked?.marks.rings.slice(0, 1) ?? []) this.frame.reveal(...ring);
  }

  /** An element that another launch wrote is explained there. */
  private pickCell(tensor: Tensor, place: number): void {
    const writes = (stage: Stage) =>
      stage.touching(tensor, place, this.group).some((one) => one.write);
    const isOurs = this.stage.touching(tensor, place, this.group).length > 0;
    const stage =
      (isOurs && writes(this.stage) ? null : this.stages.findLast(writes)) ?? this.stage;
    if (stage !== this.stage) this.open(stage);
    const story = aboutCell(
      this.stages.slice(0, this.stages.indexOf(stage) + 1),
      tensor,
      place,
      this.group,
    );
    this.tell(story);
    this.frame.reveal(tensor, cellAt(tensor, place));
    this.source.reveal(story.lines[0].occasion?.row ?? -1);
  }

  private pickItem(item: number): void {
    const { playback } = this.controls;
    this.item = item;
    if (playback && playback.laneOf(item) >= 0) this.controls.choose(playback.warpOf(item));
    else this.tell(aboutItem(this.stage, item));
  }

  private open(stage: Stage): void {
    this.stage = stage;
    this.group = stage.launch.recordings[0].group;
    this.launches.selectedIndex = this.stages.indexOf(stage);
    this.source.show(stage.launch);
    this.source.reveal(stage.launch.entry, true);
    this.controls.show(stage);
    this.picked = this.pointed = null;
    this.shelve();
    this.tell(null);
  }

  private shelve(): void {
    const { scene, stage } = this;
    const own = stage.launch.regions.filter((n) => n >= 0 && !(n in stage.launch.before));
    const sheets = [...scene.buffers, ...own].flatMap((n) => {
      const tensor = scene.tensors[n];
      const stored = tensor.isImage ? "as an image" : "in memory";
      const shape = `${tensor.space === "global" ? "" : `${tensor.space} `}${tensor.shape.join("×")}`;
      const isRow = tensor.digits.length < 2; // Its two views are the same.
      return this.views
        .slice(0, isRow ? 1 : 2)
        .map(
          (view) => new Sheet(tensor, view, tensor.name, view === "memory" ? stored : shape, this),
        );
    });
    this.plain.clear();
    this.frame.show([
      ...sheets,
      new Sheet(stage.launch.items, "tensor", "work-items", stage.launch.grid, this),
    ]);
  }

  /** Show a story over the whole launch; or with none, what there is to say of the trace. */
  private tell(story: Story | null): void {
    this.picked = story;
    this.pointed = null;
    this.group = story?.group ?? this.group;
    this.controls.stop(this.group);
  }

  private watch(occasion: Occasion, link: HTMLElement): void {
    const { crew } = this.stage;
    this.item = occasion.item ?? -1;
    if (this.controls.watch(occasion)) return;
    const group = crew.groupName(crew.groupOf(occasion.item ?? 0));
    const isRecorded = this.stage.launch.recordings.some(
      (one) => crew.groupName(one.group) === group,
    );
    const advice = isRecorded
      ? `That step is past those recorded. Use clkit.debug(plan, group=${group}).`
      : `That group is not recorded here. Use trace.view(group=${group}).`;
    link.replaceWith(span("muted", advice));
  }

  private stepped(): void {
    const { playback } = this.controls;
    this.plain.clear();
    this.frame.root.classList.toggle("stepping", playback !== null);
    if (playback) {
      this.group = playback.recording.group;
      this.stepMarks = playback.marks();
      this.stepMarks.ring(this.stage.launch.items, this.item);
      this.source.reveal(playback.row);
    }
    const scrolled = this.below.querySelector(".variables")?.scrollLeft ?? 0;
    fill(this.below, ...(playback ? this.aboutStep() : [this.aboutPick()]));
    const table = this.below.querySelector(".variables");
    const column = this.below.querySelector<HTMLElement>("th.picked")?.offsetLeft;
    table?.scrollTo(column === undefined ? scrolled : column - table.clientWidth / 2, 0);
    this.paint();
  }

  private aboutPick(): HTMLElement {
    const { picked, scene } = this;
    const lines = picked?.lines.map(({ text, occasion }) => {
      const link: HTMLElement | undefined =
        occasion && button("Watch it", () => link && this.watch(occasion, link));
      return div("", text, " ", link);
    });
    const key = (mark: Mark, text: string) => element("span", { "data-mark": Mark[mark] }, text);
    const legend = div(
      "key muted",
      key(Mark.Read, "read"),
      key(Mark.Write, "written"),
      key(Mark.Fault, "at fault"),
      picked?.pale && `Paler: ${picked.pale}.`,
    );
    const idle = [
      div("muted", INVITATION),
      ...scene.epilogue.map((text) => element("pre", {}, text)),
      div("muted", scene.model),
    ];
    const story = div("story", ...(lines ? [...lines, legend] : idle));
    story.role = "status";
    return story;
  }

  private aboutStep(): Child[] {
    const { playback } = this.controls;
    if (!playback) return [];
    const { recording, moment } = playback;
    const ending =
      recording.ending ||
      "Later steps are not recorded here. clkit.debug shows those around its own.";
    const printed = recording.prints.slice(0, recording.printed[moment]).join("").trimEnd();
    const others = [
      moment === playback.last && element("pre", {}, ending[0].toUpperCase() + ending.slice(1)),
      ...requests(playback),
      moment < playback.last &&
        !playback.accesses().length &&
        div("muted", "This step touches no array."),
      printed && element("pre", {}, `It has printed:\n${printed.split("\n").slice(-5).join("\n")}`),
    ];
    return [
      div("variables", ...variables(playback, this.item, (item) => this.pickItem(item))),
      div("requests", ...others),
    ];
  }

  /** While stepping, pointing shows only what a work-item is about to touch. */
  private duringStep(whole: Marks, item: number): Marks {
    const marks = new Marks();
    marks.rings.push(...whole.rings);
    for (const one of this.controls.playback?.accesses() ?? []) {
      if (one.item === item) marks.ring(one.tensor, one.first);
      if (one.item === item) marks.light(one.tensor, one.first, markOf(one), one.last);
    }
    return marks;
  }

  private values(tensor: Tensor): Values | undefined {
    const { playback } = this.controls;
    return playback ? playback.values(tensor) : this.stage.values(tensor, "after");
  }

  /** What is pointed at gives way to what was picked, apart from its ring. */
  private paint(): void {
    const { pointed } = this;
    const held = this.controls.playback ? this.stepMarks : this.picked?.marks;
    const shown = held ?? pointed;
    const isFaded = Boolean(this.colorBy === "value" ? held : shown);
    this.source.light(shown?.rows ?? new Map());
    this.frame.paint((tensor): Look => {
      const [{ fill, label }, { marks: colors }] = [
        this.plainLook(tensor, isFaded),
        this.frame.theme,
      ];
      const [marks, extra] = [
        shown?.cells.get(tensor),
        this.controls.playback && pointed?.cells.get(tensor),
      ];
      const rings = [...(held?.rings ?? []), ...(pointed?.rings ?? [])];
      return {
        fill: marks
          ? (cell) => colors[Math.max(marks[cell], extra?.[cell] ?? 0)] || fill(cell)
          : fill,
        label: (cell, room) =>
          isStray(tensor, cell) ? `${tensor.places[cell]}` : label(cell, room),
        isCrossed: (cell) => marks?.[cell] === Mark.Fault,
        rings: rings.filter(([ringed]) => ringed === tensor).map(([, cell]) => cell),
      };
    });
  }

  private plainLook(tensor: Tensor, isFaded: boolean): Plain {
    const [{ theme }, { stage, colorBy }] = [this.frame, this];
    if (theme !== this.plainTheme) this.plain.clear();
    this.plainTheme = theme;
    const make = () => {
      const isItems = tensor === stage.launch.items;
      const writer = isItems
        ? stage
        : stage.writes(tensor)
          ? stage
          : this.stages.findLast((one) => one.writes(tensor));
      if (colorBy !== "value" && writer && !this.controls.playback) {
        return byWriter(
          writer,
          tensor,
          colorBy,
          isFaded ? theme.faded : theme.paleHues,
          theme.blank,
        );
      }
      return isItems ? byGroup(stage, theme) : byValue(this.values(tensor), theme, isFaded);
    };
    const looks = this.plain.get(tensor) ?? [];
    looks[Number(isFaded)] ??= make();
    this.plain.set(tensor, looks);
    return looks[Number(isFaded)];
  }
}

function isStray(tensor: Tensor, cell: number): boolean {
  return tensor.places[cell] < 0 || tensor.places[cell] >= Number(tensor.size);
}
