// The list above the input box that completes `/` and `@`.

import type { Completions } from "../protocol";
import { fill, h } from "./dom";
import { post } from "./host";

export class CompletionList {
  readonly element = h("ul", {
    class: "completions",
    id: "completions",
    role: "listbox",
    "aria-label": "Completions",
    hidden: "",
  });
  private offered: Completions = { replace: "", items: [] };
  /** The input up to the cursor, when the list was last asked for. */
  private asked: string | undefined;
  private shownFor = "";
  private index = 0;

  constructor(private readonly input: HTMLTextAreaElement) {
    input.setAttribute("aria-controls", this.element.id);
    input.addEventListener("blur", () => this.close());
    this.element.addEventListener("mousedown", (event) => event.preventDefault());
  }

  private get typed(): string {
    return this.input.value.slice(0, this.input.selectionStart);
  }

  ask(): void {
    const text = this.typed;
    // The server decides whether an `@` starts a mention.
    if (!/^\/[^\n]*$|@\S*$|@"[^"\n]*$/.test(text)) return this.close();
    this.asked = text;
    post({ type: "complete", text });
  }

  show(text: string, completions: Completions): void {
    if (text !== this.asked) return;
    this.offered = completions;
    this.shownFor = text;
    const rows = completions.items.map(({ text: label, description }, index) => {
      const row = h(
        "li",
        { role: "option", id: `completion-${index}`, title: description },
        h("span", "text", label),
        h("span", "label", description),
      );
      row.addEventListener("click", () => this.accept(index));
      return row;
    });
    fill(this.element, ...rows);
    this.element.hidden = rows.length === 0;
    this.select(0);
  }

  close(): void {
    this.asked = undefined;
    this.element.hidden = true;
    this.input.removeAttribute("aria-activedescendant");
  }

  /** Returns whether the key was for the list. */
  press({ key, shiftKey }: KeyboardEvent): boolean {
    if (this.element.hidden || shiftKey) return false;
    const { items, replace } = this.offered;
    const current = this.shownFor === this.typed;
    // Enter sends a command that is typed out already.
    const complete = replace === "" || items.some(({ text }) => text.trim() === replace);
    if (key === "ArrowDown") this.select((this.index + 1) % items.length);
    else if (key === "ArrowUp") this.select((this.index + items.length - 1) % items.length);
    else if (key === "Escape") this.close();
    else if (key === "Tab" || (key === "Enter" && current && (this.index > 0 || !complete))) this.accept(this.index);
    else return false;
    return true;
  }

  private select(index: number): void {
    this.index = index;
    for (const [at, row] of [...this.element.children].entries()) {
      row.ariaSelected = String(at === index);
      if (at !== index) continue;
      row.scrollIntoView({ block: "nearest" });
      this.input.setAttribute("aria-activedescendant", row.id);
    }
  }

  private accept(index: number): void {
    const text = this.offered.items[index]?.text;
    if (text === undefined) return;
    const start = this.shownFor.length - this.offered.replace.length;
    this.input.setRangeText(/[/\s]$/.test(text) ? text : `${text} `, start, this.input.selectionStart, "end");
    this.close();
    this.input.dispatchEvent(new Event("input"));
  }
}
