// What the user has typed and not sent, for each session, and what they sent before.

import type * as vscode from "vscode";
import { detach } from "./errors";
import type { Draft } from "./messages";

const HISTORY_LENGTH = 100;

export const NO_DRAFT: Draft = { text: "", attachments: [] };

export const isEmpty = ({ text, attachments }: Draft): boolean => text === "" && attachments.length === 0;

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
    const stored = { text: draft.text, attachments };
    detach(this.state.update(`draft:${key}`, isEmpty(stored) ? undefined : stored));
  }

  /** Gives the draft that was there. */
  move(from: string, to: string): Draft {
    const displaced = this.get(to);
    this.set(to, this.get(from));
    this.set(from, NO_DRAFT);
    return displaced;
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
