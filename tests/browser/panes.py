"""Use a viewer with a real mouse, and read back what its canvases show."""

import numpy as np

SHEET = "viewer.frame.sheets.find((sheet) => sheet.root.dataset.name === name)"
MARKS = ("", "waiting", "pale read", "pale write", "active", "read", "write", "fault")
LIT = f"""(viewer, name) => {{
    const sheet = {SHEET}, canvas = sheet.root.querySelector("canvas");
    const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(image.data.buffer), box = canvas.getBoundingClientRect();
    return Array.from(sheet.tensor.places, (place, cell) => {{
        const at = sheet.locate(cell), seen = [];
        if (!at) return [place, 0]; // Padding has a cell only in memory.
        for (const [u, v] of [[0.4, 0.4], [0.5, 0.15], [0.15, 0.5], [0.8, 0.5]]) {{
            const x = Math.floor(at.x - box.x + u * at.width);
            const y = Math.floor(at.y - box.y + v * at.height);
            seen.push(viewer.frame.theme.marks.indexOf(pixels[y * canvas.width + x]));
        }}
        return [place, seen.find((mark) => mark > 0) ?? 0];
    }});
}}"""


class Panes:
    def __init__(self, within):
        self.host = within.locator("[data-scene]").first
        self.page = self.host.page
        self.host.locator(".frame").wait_for()

    @classmethod
    def of_file(cls, page, view, folder):
        """With the network off, and any error in the script kept in `errors`."""
        errors = []
        page.on("pageerror", errors.append)
        page.context.set_offline(True)
        page.goto(view.save_html(folder / "view.html").as_uri())
        panes = cls(page)
        panes.errors = errors
        return panes

    def __call__(self, selector):
        return self.host.locator(selector)

    def text(self, selector):
        return "\n".join(self(selector).all_inner_texts())

    def point(self, name, place):
        self(".frame").scroll_into_view_if_needed()
        script = f"""(viewer, [name, place]) => {{
            const sheet = {SHEET}, cell = sheet.tensor.places.indexOf(place);
            viewer.frame.reveal(sheet.tensor, cell);
            return sheet.locate(cell).toJSON();
        }}"""
        at = self.host.evaluate(script, [name, int(place)])
        self.page.mouse.move(at["x"] + at["width"] / 2, at["y"] + at["height"] / 2)

    def click(self, name, place):
        self.point(name, place)
        self.page.mouse.down()
        self.page.mouse.up()
        self.page.mouse.move(0, 0)

    def press(self, name):
        self.host.get_by_role("button", name=name, exact=True).first.click()

    def lit(self, name, *marks):
        """The places of an array whose pixels have the colour of one of these marks."""
        return [place for place, mark in self.host.evaluate(LIT, name) if MARKS[mark] in marks]

    def lines(self, mark):
        lit = self(f'.line[data-mark="{mark}"]')
        return [int(n) for n in lit.evaluate_all("all => all.map((line) => line.dataset.line)")]

    def variable(self, name):
        """In each lane of the warp that is showing, in full."""
        row = self(f'.variables tr:has(th:text-is("{name}")) td')
        texts = row.evaluate_all("all => all.map((cell) => cell.title)")
        return np.array([text.replace("?", "nan") for text in texts], float)
