// The strip above the input: the files whose changes are neither kept nor reverted, and the comments on them.

import type { Action, Review, ReviewComment, ReviewFile } from "../protocol";
import { actionIcons, button, consume, fill, h, icon, singleClick, take } from "./dom";

export class ChangesStrip {
  private readonly summary = h("summary");
  private readonly list = h("ul");
  readonly element = h("details", { class: "changes", hidden: "", open: "" }, this.summary, this.list);
  private shown = "";

  show(review: Review | undefined): void {
    // Drawing the same again would take a button from under the pointer or the focus.
    const text = JSON.stringify(review ?? null);
    if (text === this.shown) return;
    this.shown = text;
    this.element.hidden = !review?.title;
    if (!review) return;
    const { title, files, comments, actions } = review;
    fill(this.summary, icon("chevron-right"), h("b", "label", title), ...actions.map(summaryButton));
    fill(this.list, ...files.map(fileRow), ...comments.map(commentRow));
  }
}

function summaryButton(action: Action): HTMLElement {
  const run = singleClick(() => take(action));
  const onClick = (event: MouseEvent) => {
    // Otherwise the click would also fold the list.
    consume(event);
    run(event);
  };
  return button("secondary", onClick, action.label);
}

function fileRow({ label, description, added, removed, actions }: ReviewFile): HTMLElement {
  const [open, ...others] = actions;
  const name = button(
    "file",
    singleClick(() => open && take(open)),
    h("span", "label", label),
    h("span", "description", description),
  );
  name.title = label;
  const counts = [added > 0 && h("span", "plus", `+${added}`), removed > 0 && h("span", "minus", `−${removed}`)];
  return h("li", {}, name, ...counts, ...actionIcons(others));
}

function commentRow({ label, text, actions }: ReviewComment): HTMLElement {
  const words = h("span", "file", icon("comment"), h("span", "label", label), h("span", "description", text));
  return h("li", { title: text }, words, ...actionIcons(actions));
}
