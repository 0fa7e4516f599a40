// Reads and searches that follow one another fold into one row. Thinking between them goes with them.

import { button, fill, h, icon } from "./dom";
import type { ItemView } from "./item";

const count = (number: number, one: string, many: string) =>
  number > 0 ? [`${number} ${number === 1 ? one : many}`] : [];

export class Runs {
  /** Each run's row, by the view that it stands before. */
  private rows = new Map<ItemView, HTMLElement>();
  /** A run is open if one of its views is here, so it stays open as it grows at either end. */
  private readonly opened = new WeakSet<ItemView>();

  constructor(private readonly toggled: () => void) {}

  open(view: ItemView): void {
    this.opened.add(view);
  }

  /** `views` are in the order shown, with `undefined` for anything else that stands between them. */
  draw(views: (ItemView | undefined)[]): void {
    const old = this.rows;
    this.rows = new Map();
    const runs = runsOf(views);
    const inRuns = new Set(runs.flat());
    for (const view of views) if (view && !inRuns.has(view)) view.showInRun(undefined);
    for (const run of runs) this.drawRun(run, old);
    for (const [first, row] of old) if (!this.rows.has(first)) row.remove();
  }

  private drawRun(run: ItemView[], old: Map<ItemView, HTMLElement>): void {
    const [first] = run;
    if (!first) return;
    const open = run.some((view) => this.opened.has(view));
    for (const view of run) view.showInRun(open ? "open" : "closed");
    const calls = (lookup: string) => run.filter(({ item }) => item.lookup === lookup).length;
    const words = [...count(calls("read"), "read", "reads"), ...count(calls("search"), "search", "searches")].join(
      ", ",
    );
    const row =
      old.get(first) ?? h("article", { class: "run folds", tabindex: "-1", "aria-label": "Reads and searches" });
    this.rows.set(first, row);
    if (row.nextElementSibling !== first.element) first.element.before(row);
    const key = `${words} ${String(open)}`;
    if (row.dataset.drawn === key) return;
    row.dataset.drawn = key;
    const toggle = () => {
      for (const view of run) this.opened.delete(view);
      if (!open) this.opened.add(first);
      this.toggled();
    };
    const label = h("span", "label", h("b", {}, "Explored"), ` ${words}`);
    const heading = button("heading", toggle, icon("search"), label, icon(open ? "chevron-down" : "chevron-right"));
    heading.ariaExpanded = String(open);
    const hadFocus = row.contains(document.activeElement);
    fill(row, heading);
    if (hadFocus) heading.focus({ preventScroll: true });
  }
}

function runsOf(views: (ItemView | undefined)[]): ItemView[][] {
  const runs: ItemView[][] = [[]];
  let thinking: ItemView[] = [];
  for (const view of views) {
    const run = runs.at(-1) ?? [];
    if (view?.item.lookup && view.item.marks.every((mark) => mark === "stubbed")) {
      run.push(...thinking, view);
      thinking = [];
    } else if (view?.item.kind === "thinking" && run.length > 0) {
      thinking.push(view);
    } else {
      thinking = [];
      if (run.length > 0) runs.push([]);
    }
  }
  return runs.filter((run) => run.length > 1);
}
