// One item of the conversation: a message, or a line that opens to a tool's output, a thought or a receipt.

import type { AttachedImage, Item, ItemState, Mark, Task } from "../protocol";
import { fileDiff } from "./code";
import { actionButtons, actionIcons, button, copyButton, errorText, fill, h, icon, iconButton } from "./dom";
import type { Child } from "./dom";
import { post } from "./host";
import { Markdown } from "./markdown";
import { TaskLine } from "./task";

const NAMES = {
  prompt: "You",
  answer: "Tine",
  thinking: "Thinking",
  tool: "Tool call",
  notice: "Notice",
  error: "Error",
  compaction: "Compaction",
};
const STATES: Record<ItemState | "waiting", string> = {
  waiting: "shield",
  running: "loading codicon-modifier-spin",
  done: "check",
  failed: "error",
  denied: "circle-slash",
  interrupted: "debug-pause",
};
const MARKS: Record<Mark, string> = { pinned: "Pinned", dropped: "Dropped", stubbed: "Stubbed" };

export function markBadges(marks: Mark[]): HTMLElement[] {
  return marks.map((mark) => h("span", `mark ${mark}`, MARKS[mark]));
}

export class ItemView {
  readonly element = h("article", { tabindex: "-1" });
  private readonly toolbar = h("div", { class: "toolbar", role: "toolbar", "aria-label": "Message actions" });
  private readonly heading = button("heading", () => this.toggle());
  private readonly body = h("div", "body");
  private readonly markdown = new Markdown();
  private readonly output = h("pre", "output");
  private readonly task = new TaskLine();
  private readonly outcome = h("div", "outcome");
  private images: AttachedImage[] = [];
  private open = false;
  private waiting = false;
  private hit = false;

  constructor(public item: Item) {
    this.element.append(...(this.folds ? [this.heading, this.outcome] : []), this.body, this.toolbar);
    if (item.hasImages) post({ type: "images", item: item.id });
    if (item.kind === "tool") this.heading.after(this.task.element);
    this.draw();
  }

  private get folds(): boolean {
    return ["tool", "thinking", "compaction"].includes(this.item.kind);
  }

  draw(): void {
    const { kind, marks } = this.item;
    const state = this.task.state ?? this.item.state;
    this.element.className = ["item", kind, state, ...marks, this.folds ? "folds" : ""].join(" ");
    this.element.classList.toggle("hit", this.hit);
    this.element.classList.toggle("open", this.open);
    this.element.ariaLabel = NAMES[kind];
    if (this.folds) this.drawHeading();
    this.drawToolbar();
    this.body.hidden = this.folds && !this.open;
    if (!this.body.hidden) fill(this.body, ...this.content());
    this.drawText();
  }

  /** All that a streamed piece of text changes. */
  drawText(): void {
    const { kind, text, state } = this.item;
    if (this.body.hidden || kind === "prompt" || kind === "error") return;
    if (kind !== "tool") return this.markdown.show(text, state === "running");
    const { output } = this;
    const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 8;
    output.textContent = text || (state === "running" ? "No output yet" : "No output");
    if (state === "running" && atEnd) output.scrollTop = output.scrollHeight;
  }

  setTask(task: Task | undefined): void {
    if (this.task.show(task)) this.draw();
  }

  setWaiting(waiting: boolean): void {
    this.waiting = waiting;
    if (this.folds) this.drawHeading();
  }

  showImages(images: AttachedImage[]): void {
    this.images = images;
    this.draw();
  }

  /** Whether it is part of a run of reads and searches, and if so whether that run is open. */
  showInRun(run: "open" | "closed" | undefined): void {
    this.element.toggleAttribute("hidden", run === "closed");
    this.element.toggleAttribute("data-in-run", run !== undefined);
  }

  /** Opens and outlines the item that a search led to. */
  showAsHit(): void {
    this.hit = this.open = true;
    this.draw();
    this.element.scrollIntoView({ block: "center" });
  }

  private toggle(): void {
    this.open = !this.open;
    this.draw();
    if (this.open) this.element.scrollIntoView({ block: "nearest" });
  }

  private content(): Child[] {
    const { kind, text, diff, state, attachments, actions, marks } = this.item;
    const stopped = state === "interrupted" && h("span", "mark", icon("debug-stop"), "Stopped");
    const badges = (marks.length > 0 || stopped) && h("div", "marks", stopped, ...markBadges(marks));
    switch (kind) {
      case "prompt": {
        const chips = attachments.map((label, index) => this.chip(label, index));
        return [h("div", "plain", text), chips.length > 0 && h("div", "chips", ...chips), badges];
      }
      case "error":
        return errorText(text, actionButtons(actions));
      case "tool":
        return [diff !== undefined && fileDiff(diff), (diff === undefined || state !== "done") && this.output];
      case "compaction":
        return [this.markdown.element, actionButtons(actions)];
      case "thinking":
        return [this.markdown.element];
      default:
        return [this.markdown.element, actionButtons(this.item.buttons ?? []), badges];
    }
  }

  private chip(label: string, index: number): HTMLElement {
    const image = this.images.find(({ attachment }) => attachment === index);
    if (!image) return h("span", "chip", icon("attach"), h("span", "label", label));
    const picture = h("img", { src: `data:${image.mediaType};base64,${image.data}`, alt: label });
    const thumbnail = button("thumbnail", () => thumbnail.classList.toggle("large"), picture);
    return thumbnail;
  }

  private drawHeading(): void {
    const { kind, marks, diff, summary, title = NAMES[kind] } = this.item;
    const state = this.waiting ? "waiting" : (this.task.state ?? this.item.state);
    const quiet = kind === "thinking" ? "lightbulb" : "fold";
    const sign = kind === "tool" || state === "running" ? icon(STATES[state], state) : icon(quiet);
    const [name = "", ...rest] = title.split(" ");
    const words = kind === "tool" ? [h("b", {}, name), ` ${rest.join(" ")}`] : [title];
    const chevron = icon(this.open ? "chevron-down" : "chevron-right");
    // An edit's counts are short enough for its line. What the user answered gets one of its own.
    const counts = diff !== undefined && summary !== undefined && h("span", "counts", summary);
    fill(this.heading, sign, h("span", "label", ...words), counts, ...markBadges(marks), chevron);
    fill(this.outcome, !counts && summary);
    this.heading.title = title;
    this.heading.ariaExpanded = String(this.open);
  }

  private drawToolbar(): void {
    const { kind, actions, location } = this.item;
    const hadFocus = this.toolbar.contains(document.activeElement);
    const copy = copyButton("Copy", () => this.item.diff ?? this.item.text);
    copy.dataset.action = "copy";
    fill(
      this.toolbar,
      location &&
        iconButton("go-to-file", "Open file", () => post({ type: "file", path: location.path, line: location.line })),
      copy,
      ...(kind === "compaction" || kind === "error" ? [] : actionIcons(actions)),
    );
    if (hadFocus) this.element.focus({ preventScroll: true });
  }
}
