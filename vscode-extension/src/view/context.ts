// The context view: a stacked bar, growth over the session, and each category's items by size.

import type { Action, Category, ContextItem, ContextReport, GrowthPoint } from "../protocol";
import { actionButtons, actionIcons, button, fill, h, icon } from "./dom";
import { post } from "./host";
import { markBadges } from "./item";
import { markdown } from "./markdown";
import { Sheet } from "./sheet";

const FIRST_ITEMS = 30;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const count = (tokens: number) => compact.format(tokens).replace("K", "k");
const onTake = ({ command }: Action) => post({ type: "command", command, refreshContext: true });

export class ContextSheet extends Sheet {
  /** For each open category, how many of its items are listed. */
  private readonly listed = new Map([["messages", FIRST_ITEMS]]);
  private report: ContextReport | undefined;

  constructor(closed: () => void) {
    super("context", closed);
  }

  show(report: ContextReport): void {
    if (!this.isOpen) this.open("Context");
    this.report = report;
    const { headline, categories, free, buffer, growth, actions } = report;
    const all = [...categories, free, buffer];
    const focused = this.buttons().findIndex((element) => element === document.activeElement);
    fill(
      this.body,
      h("div", "headline", markdown(headline)),
      h(
        "div",
        { class: "bar", role: "img", "aria-label": "Shares of the window" },
        ...all.filter(({ tokens }) => tokens > 0).map(segment),
      ),
      actionButtons(actions, { primary: true, onTake }),
      growth.length > 1 && chart(growth),
      ...all.map((category) => this.category(category)),
    );
    if (focused >= 0) this.buttons()[focused]?.focus({ preventScroll: true });
  }

  private buttons(): HTMLElement[] {
    return [...this.body.querySelectorAll("button")];
  }

  private category({ id, label, tokens, percent, items }: Category): HTMLElement {
    const listed = items.length > 0 ? (this.listed.get(id) ?? 0) : 0;
    const list = (length: number) => () => {
      this.listed.set(id, length);
      if (this.report) this.show(this.report);
    };
    const cells = [
      h("span", `swatch ${id}`),
      h("span", "label", label),
      h("span", "number", count(tokens)),
      h("span", "number share", `${percent.toFixed(1)}%`),
    ];
    if (items.length === 0) return h("div", "category", h("div", "row", icon("blank"), ...cells));
    const heading = button(
      "row",
      list(listed ? 0 : FIRST_ITEMS),
      icon(listed ? "chevron-down" : "chevron-right"),
      ...cells,
    );
    heading.ariaExpanded = String(listed > 0);
    const more =
      listed > 0 && items.length > listed && button("link", list(listed * 4), `Show more (${items.length - listed})`);
    return h("div", "category", heading, h("ul", {}, ...items.slice(0, listed).map(itemRow)), more);
  }
}

function segment({ id, label, tokens }: Category): HTMLElement {
  const element = h("span", { class: `swatch ${id}`, title: `${label}: ${count(tokens)}` });
  element.style.flexGrow = String(tokens);
  return element;
}

function itemRow({ label, tokens, marks, actions }: ContextItem): HTMLElement {
  const name = h("span", { class: "label", title: label }, label);
  return h(
    "li",
    ["row", ...marks].join(" "),
    name,
    ...markBadges(marks),
    h("span", "number", count(tokens)),
    h("span", "share", ...actionIcons(actions, onTake)),
  );
}

function chart(growth: GrowthPoint[]): HTMLElement {
  const peak = growth.reduce((most, { tokens }) => Math.max(most, tokens), 1);
  const x = (index: number) => (100 * index) / (growth.length - 1);
  const line = growth.map(({ tokens }, index) => `${x(index)},${100 - (95 * tokens) / peak}`).join(" ");
  const compactions = growth.flatMap(({ compaction }, index) => (compaction ? [x(index)] : []));
  const label = `Growth to a peak of ${count(peak)} tokens. Compactions: ${compactions.length}`;
  const picture = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label });
  picture.append(
    svg("polygon", { points: `0,100 ${line} 100,100` }),
    svg("polyline", { points: line }),
    ...compactions.map((at) => svg("path", { class: "compacted", d: `M${at} 0V100` })),
  );
  const legend = compactions.length > 0 && h("span", "legend", "compacted");
  return h(
    "figure",
    "growth",
    h("figcaption", {}, h("span", "label", "Growth"), legend, h("span", {}, `peak ${count(peak)}`)),
    picture,
  );
}

function svg(tag: string, attributes: Record<string, string>): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
