// A sheet over the conversation. Closing it never stops a turn.

import { fill, h, iconButton } from "./dom";
import type { Child } from "./dom";

export class Sheet {
  private readonly title = h("b", "label");
  readonly body = h("div", "body");
  readonly element: HTMLElement;

  constructor(
    className: string,
    private readonly closed: () => void,
  ) {
    const bar = h(
      "div",
      "title",
      this.title,
      iconButton("close", "Close", () => this.close()),
    );
    this.element = h(
      "section",
      { class: `sheet ${className}`, role: "dialog", tabindex: "-1", hidden: "" },
      bar,
      this.body,
    );
  }

  get isOpen(): boolean {
    return !this.element.hidden;
  }

  open(title: string, ...content: Child[]): void {
    this.title.textContent = this.title.title = this.element.ariaLabel = title;
    fill(this.body, ...content);
    this.element.hidden = false;
  }

  /** The user pressed Esc. */
  escape(): void {
    this.close();
  }

  close(): void {
    if (!this.isOpen) return;
    this.element.hidden = true;
    this.closed();
  }
}
