// A side question's answer, as it streams.

import type { Action, Aside } from "../protocol";
import { actionButtons, fill, h, take } from "./dom";
import { Markdown } from "./markdown";
import { Sheet } from "./sheet";

export class AsideSheet extends Sheet {
  private readonly answer = new Markdown();
  private readonly footer = h("div");
  private shownId: string | undefined;
  /** An update can arrive before the outcome that opens the sheet. */
  private latest: Aside | undefined;

  constructor(closed: () => void) {
    super("aside", closed);
  }

  begin(aside: Aside): void {
    this.shownId = aside.id;
    this.open("Side question", h("div", "question plain", aside.question), this.answer.element, this.footer);
    this.update(this.latest?.id === aside.id && !aside.done ? this.latest : aside);
  }

  update(aside: Aside): void {
    this.latest = aside;
    if (!this.isOpen || aside.id !== this.shownId) return;
    this.answer.show(aside.answer, !aside.done);
    const onTake = (action: Action) => {
      this.close();
      take(action);
    };
    fill(
      this.footer,
      aside.done ? actionButtons(aside.actions, { onTake }) : h("div", "activity", h("span", "pulse"), "Answering"),
    );
  }
}
