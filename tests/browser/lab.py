"""What a user does in JupyterLab. Each method returns when the thing is done."""

import os
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

PATIENCE = 1000 * int(os.environ.get("CLKIT_TEST_PATIENCE", "300"))  # milliseconds
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
PANEL = "window.jupyterapp.shell.currentWidget"


class Lab:
    def __init__(self, server, page, folder):
        self.server, self.page, self.folder = server, page, folder
        self.name = None

    def write(self, *cells, name="test.ipynb"):
        """Make a notebook of nbformat's cells, or of strings, which are code."""
        cells = [new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, self.folder / name)
        return name

    def open(self, name):
        """Load the page afresh at a notebook in `folder`, and wait for its kernel."""
        self.name, path = name, quote(f"{self.folder.name}/{name}")
        self.page.goto(f"{self.server['url']}lab/tree/{path}?reset&token={self.server['token']}")
        self.page.wait_for_function(
            f"name => window.jupyterapp && {PANEL}?.context?.path.endsWith(name)", arg=name
        )
        self.wait_until_idle()
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def start(self, *cells):
        """Write a notebook, open it, and run it all."""
        self.open(self.write(*cells))
        self.run()

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-Cell-outputArea")

    def editor(self, index):
        return self.cell(index).locator(".jp-InputArea .cm-content")

    def source(self, index):
        return self.page.evaluate(f"{PANEL}.model.cells.get({index}).sharedModel.getSource()")

    def type(self, index, text):
        """Replace a cell's text, without running it."""
        self.editor(index).click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.insert_text(text)

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def run(self, *indices):
        """Run these cells, or else all of them."""
        for index in indices:
            self.page.evaluate(f"{PANEL}.content.deselectAll()")
            self.page.evaluate(f"{PANEL}.content.activeCellIndex = {index}")
            self.command("notebook:run-cell")
        if not indices:
            self.command("notebook:run-all-cells")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(f"{PANEL}.sessionContext.kernelDisplayStatus === 'idle'")

    def save(self):
        """Save the notebook, and return what the file holds."""
        self.page.evaluate(f"{PANEL}.context.save()")
        return nbformat.read(self.folder / self.name, as_version=4)

    def restart(self):
        self.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
        self.wait_until_idle()

    def reopen(self):
        """Come back another day: what was saved, in a new page, with a new kernel."""
        self.stop_kernels()
        self.open(self.name)

    def theme(self, name):
        """Choose "Light" or "Dark", in an open notebook. It lasts for the rest of the test."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-name", f"JupyterLab {name}"
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def stop_kernels(self):
        self.page.goto("about:blank")
        sessions = f"{self.server['url']}api/sessions"
        token = {"Authorization": f"token {self.server['token']}"}
        for session in self.page.request.get(sessions, headers=token).json():
            self.page.request.delete(f"{sessions}/{session['id']}", headers=token)
