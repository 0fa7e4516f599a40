// What goes with the next prompt: files, pasted images and the editor's selection.

import type { Attachment } from "../protocol";
import { fill, h, icon, iconButton } from "./dom";

const same = (one: Attachment | undefined, other: Attachment | undefined) =>
  JSON.stringify(one) === JSON.stringify(other);

export class Chips {
  readonly element = h("div", "chips");
  attached: Attachment[] = [];
  private selection: Attachment | undefined;
  /** A selection goes with one prompt, unless the user makes it again. */
  private selectionSpent = false;

  constructor(private readonly changed: () => void) {}

  private get all(): Attachment[] {
    const { selection, attached } = this;
    const offered = selection && !this.selectionSpent && !attached.some((other) => same(other, selection));
    return offered ? [selection, ...attached] : attached;
  }

  set(attachments: Attachment[]): void {
    this.attached = attachments.filter((one, index) => attachments.findIndex((other) => same(one, other)) === index);
    this.draw();
  }

  offer(selection: Attachment | undefined): void {
    if (same(selection, this.selection)) return;
    this.selection = selection;
    this.selectionSpent = false;
    this.draw();
  }

  takeAll(): Attachment[] {
    const { all } = this;
    this.selectionSpent = true;
    this.set([]);
    return all;
  }

  /** Takes back what a command had no use for. The selection is offered again, and so goes on following the editor's. */
  giveBack(attachments: Attachment[]): void {
    if (attachments.some((one) => same(one, this.selection))) this.selectionSpent = false;
    this.set([...attachments.filter((one) => !same(one, this.selection)), ...this.attached]);
    this.changed();
  }

  addImage(file: File): void {
    const reader = new FileReader();
    reader.addEventListener("load", () => {
      const url = reader.result as string;
      this.set([...this.attached, { type: "image", mediaType: file.type, data: url.slice(url.indexOf(",") + 1) }]);
      this.changed();
    });
    reader.readAsDataURL(file);
  }

  private draw(): void {
    const chips = this.all.map((attachment) => {
      const label = labelOf(attachment);
      const sign =
        attachment.type === "image"
          ? h("img", { src: `data:${attachment.mediaType};base64,${attachment.data}`, alt: "" })
          : icon(attachment === this.selection ? "selection" : "file");
      const remove = iconButton("close", `Remove ${label}`, () => {
        this.selectionSpent ||= same(attachment, this.selection);
        this.set(this.attached.filter((other) => other !== attachment));
        this.changed();
      });
      return h("span", "chip", sign, h("span", "label", label), remove);
    });
    fill(this.element, ...chips);
  }
}

function labelOf(attachment: Attachment): string {
  if (attachment.type !== "file") return attachment.type === "text" ? attachment.label : "Pasted image";
  const { path, startLine, endLine = startLine } = attachment;
  const lines = startLine === undefined ? "" : `:${[...new Set([startLine, endLine])].join("-")}`;
  return path.replace(/.*[\\/]/, "") + lines;
}
