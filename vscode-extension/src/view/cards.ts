// Replies from Tine that are no part of the session. Only the latest of each kind stays, so they never pile up.

import type { Action } from "../protocol";
import { actionButtons, errorText, h, iconButton } from "./dom";
import { post } from "./host";
import { markdown } from "./markdown";

/** A notice comes with a session as it opens. An intro explains a menu or an editor, and goes with it. */
export type CardKind = "result" | "error" | "notice" | "intro";

export class Cards {
  private readonly shown = new Map<CardKind, HTMLElement>();

  /** The actions are for `sessionId`, if it is given. */
  make(kind: CardKind, text: string, actions: Action[], sessionId?: string): HTMLElement {
    this.remove(kind);
    if (kind === "result") this.remove("error");
    const buttons = actionButtons(actions, { onTake: ({ command }) => post({ type: "command", command, sessionId }) });
    const card: HTMLElement = h(
      "article",
      { class: kind === "error" ? "note error" : "note", role: kind === "error" ? "alert" : "status", tabindex: "-1" },
      iconButton("close", "Dismiss", () => card.remove()),
      h("div", "body", ...(kind === "error" ? errorText(text, buttons) : [markdown(text), buttons])),
    );
    this.shown.set(kind, card);
    return card;
  }

  remove(kind: CardKind): void {
    this.shown.get(kind)?.remove();
    this.shown.delete(kind);
  }
}
