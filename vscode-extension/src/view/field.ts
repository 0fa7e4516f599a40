// Asks for text of several lines, such as a plan or a summary to edit.

import type { Field } from "../protocol";
import { button, consume, h } from "./dom";
import { post } from "./host";
import { foreign } from "./keys";
import { Sheet } from "./sheet";

export class FieldSheet extends Sheet {
  readonly input = h("textarea");
  private answer: string | undefined;

  constructor(closed: () => void) {
    super("ask", () => {
      post({ type: "field", text: this.answer });
      closed();
    });
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || foreign(event)) return;
      consume(event);
      this.submit();
    });
  }

  /** What it holds, while it is open. */
  get text(): string | undefined {
    return this.isOpen ? this.input.value : undefined;
  }

  ask({ title, value }: Field): void {
    this.answer = undefined;
    this.input.value = value;
    this.input.ariaLabel = title;
    const buttons = [button("primary", () => this.submit(), "OK"), button("secondary", () => this.close(), "Cancel")];
    this.open(title, this.input, h("div", "buttons", ...buttons, h("span", "hint", "Shift+Enter for a new line")));
    this.input.focus();
  }

  private submit(): void {
    this.answer = this.input.value;
    this.close();
  }
}
