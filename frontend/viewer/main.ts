/** The custom element. Its children are the still picture, which a shadow root hides. */

import { element } from "./dom";
import { Frame } from "./frame";
import { showLayout } from "./layout";
import { showTiles } from "./tiles";
import { TraceViewer } from "./trace/viewer";
import { unpack } from "./unpack";
import css from "./viewer.css";

declare const CLKIT_TAG: string; // given by clkit/viz/viewer/page.py

class Viewer extends HTMLElement {
  frame?: Frame;
  private isStarted = false;

  async connectedCallback(): Promise<void> {
    if (this.isStarted) return; // A notebook moves its outputs about.
    this.isStarted = true;
    const scene = await unpack(this.dataset.scene ?? "");
    this.frame = new Frame(this);
    this.attachShadow({ mode: "open" }).append(element("style", {}, css), this.frame.root);
    if (scene.kind === "layout") showLayout(this.frame, scene);
    else if (scene.kind === "tiles") showTiles(this.frame, scene);
    else new TraceViewer(this.frame, scene).begin();
  }
}

customElements.define(CLKIT_TAG, Viewer);
