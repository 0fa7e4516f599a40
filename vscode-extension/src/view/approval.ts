// The approval that a turn waits for. Each choice has a key.

import type { Approval } from "../protocol";
import { diffLines } from "./code";
import { button, composing, consume, fill, h, icon, iconButton } from "./dom";
import { post } from "./host";
import { markdown } from "./markdown";

/** A key pressed this soon after the card took the focus was meant for the input box. */
const SETTLE_MS = 500;

export class ApprovalCard {
  readonly element = h("section", { class: "approval", role: "alertdialog", tabindex: "0", hidden: "" });
  private approval: Approval | undefined;
  private unaskedFocusAt = -Infinity;

  constructor(private readonly focusInput: () => void) {
    this.element.addEventListener("keydown", (event) => this.press(event));
  }

  /** Returns whether the approval in front is a new one. */
  show(approvals: Approval[]): boolean {
    const [approval] = approvals;
    if (approval?.id === this.approval?.id) return false;
    const hadFocus = this.element.contains(document.activeElement) && document.hasFocus();
    this.approval = approval;
    this.element.hidden = !approval;
    if (!approval) {
      if (hadFocus) this.focusInput();
      return false;
    }
    const { id, title, text, edit, choices } = approval;
    const buttons = choices.map((choice, index) => {
      const answer = () => post({ type: "answer", approvalId: id, choiceId: choice.id });
      const key = h("kbd", { "aria-hidden": "true" }, choice.key);
      const element = button(index === 0 ? "choice first" : "choice", answer, key, h("span", {}, choice.label));
      element.ariaKeyShortcuts = choice.key;
      return element;
    });
    this.element.ariaLabel = title;
    fill(
      this.element,
      h(
        "div",
        "title",
        icon("shield"),
        h("b", {}, title),
        edit && iconButton("diff", "Open diff", () => post({ type: "review", approvalId: id })),
      ),
      h("div", "subject", text !== "" && markdown(text), edit && diffLines(edit.diff)),
      h("div", "choices", ...buttons),
    );
    if (hadFocus) this.takeFocus();
    return true;
  }

  takeFocus(): void {
    this.unaskedFocusAt = performance.now();
    this.element.focus({ preventScroll: true });
  }

  private press(event: KeyboardEvent): void {
    const { key, target } = event;
    if (!this.approval || composing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const buttons = [...this.element.querySelectorAll<HTMLElement>(".choice")];
    const early = event.repeat || performance.now() - this.unaskedFocusAt < SETTLE_MS;
    const chosen = buttons[this.approval.choices.findIndex((choice) => choice.key === key)];
    if (key === "ArrowDown" || key === "ArrowUp") {
      consume(event);
      const at = buttons.findIndex((choice) => choice === target);
      buttons.at(key === "ArrowDown" ? (at + 1) % buttons.length : Math.max(at, 0) - 1)?.focus();
    } else if (!early && (chosen ?? (key === "Enter" && target === this.element))) {
      consume(event);
      (chosen ?? buttons[0])?.click();
    } else if (key.length === 1 && target === this.element) {
      this.focusInput();
    }
  }
}
