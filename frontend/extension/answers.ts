// A check speaks only for the answer that is on screen, even if that has not run since an edit or a
// restart. A verdict on text that has changed since is marked as out of date.

import { type Cell, CodeCell } from "@jupyterlab/cells";
import { type Notebook, NotebookActions, type NotebookPanel } from "@jupyterlab/notebook";

const ANSWER = /^\s*%%exercise[ \t]+(\w+)/;
const CHECK = /\bexercises\.check\(\s*["'](\w+)["']\s*\)/g;
const ADD_MAGIC = '__import__("clkit.course.exercises") and None';

const text = (cell: Cell) => (cell instanceof CodeCell ? cell.model.sharedModel.getSource() : "");
const answered = (cell: Cell) => ANSWER.exec(text(cell))?.[1];
const checked = (cell: Cell) => Array.from(text(cell).matchAll(CHECK), (match) => match[1]);

export function followAnswers(panel: NotebookPanel) {
  const notebook = panel.content;
  const ranLast = new Map<string, Cell>();

  /** Of several drafts, the one that ran last, or else the nearest above. */
  function answerFor(name: string, check: Cell) {
    const drafts = notebook.widgets.filter((cell) => answered(cell) === name);
    const place = (cell: Cell) => notebook.widgets.indexOf(cell);
    const above = drafts.filter((cell) => place(cell) < place(check));
    return drafts.find((cell) => cell === ranLast.get(name)) ?? above.at(-1) ?? drafts[0];
  }

  // A kernel takes requests in order, and the cell's own is sent just after this returns.
  function beforeRunning(_: unknown, about: { notebook: Notebook; cell: Cell }) {
    if (about.notebook !== notebook) return;
    const { cell } = about;
    const kernel = panel.sessionContext.session?.kernel;
    const run = (code: string) =>
      kernel?.requestExecute({ code, store_history: false, stop_on_error: false });
    const name = answered(cell);
    const answers = checked(cell).flatMap((one) => answerFor(one, cell) ?? []);
    if (name) ranLast.set(name, cell);
    if (name || answers.length) run(ADD_MAGIC);
    for (const answer of answers) run(text(answer));
    cell.removeClass("clkit-stale");
  }

  const known = new WeakSet<Cell>();
  function watchEdits() {
    for (const cell of notebook.widgets.filter((one) => !known.has(one))) {
      known.add(cell);
      cell.model.sharedModel.changed.connect((_, change) => {
        const name = change.sourceChange && answered(cell);
        for (const check of name ? notebook.widgets : []) {
          if (name && checked(check).includes(name) && answerFor(name, check) === cell) {
            check.addClass("clkit-stale");
          }
        }
      }, panel);
    }
  }

  NotebookActions.executionScheduled.connect(beforeRunning, panel);
  notebook.model?.cells.changed.connect(() => setTimeout(watchEdits), panel);
  watchEdits();
}
