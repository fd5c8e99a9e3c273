// The start page. clkit/course/start_page.py writes it, with the student's text escaped.

import type { JupyterFrontEnd } from "@jupyterlab/application";
import { PageConfig, URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";
import { Widget } from "@lumino/widgets";

export function addStartPage(app: JupyterFrontEnd) {
  if (!PageConfig.getOption("clkitCourse")) return;
  const page = new StartPage(app);
  app.serviceManager.contents.fileChanged.connect(() => page.isVisible && page.refresh());
  // Before that, JupyterLab would open its launcher in an empty window.
  app.shell.add(page, "main", { activate: false });
  void app.restored.then(() => {
    const others = Array.from(app.shell.widgets("main")).filter((one) => one !== page);
    const launchers = others.filter((one) => one.id.startsWith("launcher"));
    const front = app.shell.currentWidget;
    if (!page.isAttached) app.shell.add(page, "main", { activate: false }); // A saved layout lacks it.
    if (launchers.length < others.length) return front && app.shell.activateById(front.id);
    for (const launcher of launchers) launcher.close();
    app.shell.activateById(page.id);
  });
}

class StartPage extends Widget {
  private device?: Promise<string>;

  constructor(private app: JupyterFrontEnd) {
    super();
    this.id = "clkit-start";
    this.title.label = "Start";
    this.node.tabIndex = -1;
    this.node.textContent = "Looking at your notebooks…";
    this.node.addEventListener("click", (event) => {
      const file = (event.target as Element).closest("a")?.getAttribute("href");
      if (!file) return;
      event.preventDefault();
      void app.commands.execute("docmanager:open", { path: decodeURIComponent(file) });
    });
  }

  async refresh() {
    this.device ??= this.ask("device");
    try {
      this.node.innerHTML = await this.ask("start");
      const line = this.node.querySelector(".clkit-device");
      line?.replaceChildren("Device: looking for one…");
      line?.replaceChildren(`Device: ${await this.device}`);
    } catch (error) {
      this.device = undefined;
      this.node.textContent = `The start page could not be read. ${error}`;
    }
  }

  protected onAfterAttach() {
    if (this.isVisible) void this.refresh();
  }

  protected onAfterShow() {
    void this.refresh();
  }

  protected onActivateRequest() {
    this.node.focus();
  }

  private async ask(part: string): Promise<string> {
    const settings = this.app.serviceManager.serverSettings;
    const address = URLExt.join(settings.baseUrl, "clkit", part);
    const reply = await ServerConnection.makeRequest(address, {}, settings);
    if (!reply.ok) throw await ServerConnection.ResponseError.create(reply);
    return (await reply.json()).text;
  }
}
