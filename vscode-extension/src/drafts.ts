// What the user has typed and not sent, for each session, and what they sent before.

import type * as vscode from "vscode";
import { detach } from "./errors";
import type { Draft } from "./messages";

const HISTORY_LENGTH = 100;

export const NO_DRAFT: Draft = { text: "", attachments: [] };

export class Drafts {
  /** Pasted images are too large for the workspace state, so they last only as long as the window. */
  private readonly withImages = new Map<string, Draft>();

  constructor(private readonly state: vscode.Memento) {}

  get(key: string): Draft {
    return this.withImages.get(key) ?? this.state.get(`draft:${key}`, NO_DRAFT);
  }

  set(key: string, draft: Draft): void {
    const attachments = draft.attachments.filter(({ type }) => type !== "image");
    if (attachments.length < draft.attachments.length) this.withImages.set(key, draft);
    else this.withImages.delete(key);
    const empty = draft.text === "" && attachments.length === 0;
    detach(this.state.update(`draft:${key}`, empty ? undefined : { text: draft.text, attachments }));
  }

  move(from: string, to: string): void {
    const draft = this.get(from);
    this.set(from, NO_DRAFT);
    this.set(to, draft);
  }

  /** Oldest first. */
  get history(): string[] {
    return this.state.get("history", []);
  }

  remember(text: string): void {
    const history = [...this.history.filter((earlier) => earlier !== text), text];
    detach(this.state.update("history", history.slice(-HISTORY_LENGTH)));
  }
}
