// Highlighted code blocks and diffs.

import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { copyButton, fill, h } from "./dom";
import type { Child } from "./dom";

const lowlight = createLowlight(common);
/** Code past this many characters stays plain, since highlighting holds up the page. */
const HIGHLIGHT_LIMIT = 30_000;
const PIECE_LENGTH = 1000;
const DIFF_LINE_LIMIT = 2000;
const DIFF_KINDS: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/** It is drawn in pieces, so that more text costs only the last one. */
export class CodeBlock {
  readonly element: HTMLElement;
  private readonly last = h("div");
  private readonly code = h("code", {}, this.last);
  private text = "";
  /** The text of all but the last piece. */
  private settled = "";

  constructor(private readonly language: string) {
    const copy = copyButton("Copy code", () => this.text);
    this.element = h("div", "code", h("pre", language === "diff" ? "diff" : {}, this.code), copy);
  }

  show(source: string): void {
    const text = source.replace(/\n$/, "");
    if (text === this.text) return;
    this.text = text;
    if (!text.startsWith(this.settled)) {
      this.settled = "";
      fill(this.code, this.last);
    }
    for (let length = PIECE_LENGTH; this.settled.length + length < text.length;) {
      const nodes = wholeLines(this.highlight(text.slice(this.settled.length, this.settled.length + length)));
      const piece = h("div", {}, ...this.paint(nodes));
      if (nodes.length > 0) this.last.before(piece);
      this.settled += piece.textContent;
      length = nodes.length > 0 ? PIECE_LENGTH : length * 2;
    }
    fill(this.last, ...this.paint(this.highlight(text.slice(this.settled.length))));
  }

  private highlight(value: string): RootContent[] {
    const { language } = this;
    const colored = language !== "diff" && lowlight.registered(language);
    const fits = this.settled.length + value.length <= HIGHLIGHT_LIMIT;
    return colored && fits ? lowlight.highlight(language, value).children : [{ type: "text", value }];
  }

  private paint(nodes: RootContent[]): Child[] {
    const [first] = nodes;
    if (this.language !== "diff" || first?.type !== "text") return nodes.map(span);
    return first.value.split(/(?<=\n)/).map(diffLine);
  }
}

/** Up to the last line end that is in no comment, string or the like, so that highlighting can start afresh there. */
function wholeLines(nodes: RootContent[]): RootContent[] {
  const index = nodes.findLastIndex((node) => node.type === "text" && node.value.includes("\n"));
  const last = nodes[index];
  if (last?.type !== "text") return [];
  return [...nodes.slice(0, index), { type: "text", value: last.value.slice(0, last.value.lastIndexOf("\n") + 1) }];
}

function span(node: RootContent): Node | string {
  if (node.type !== "element") return node.type === "text" ? node.value : "";
  const { className } = node.properties;
  return h("span", Array.isArray(className) ? className.join(" ") : "", ...node.children.map(span));
}

/** One file's diff without its heading, and without the indent that all its lines share. */
export function fileDiff(diff: string, { context = true } = {}): HTMLElement {
  const all = linesOf(diff);
  const body = all.slice(all.findIndex((line) => line.startsWith("@@")) + 1);
  const lines = context ? body : body.filter((line) => !line.startsWith(" "));
  const indents = lines.flatMap((line) => /^[-+ ]( *)\S/.exec(line)?.[1]?.length ?? []);
  const indent = indents.reduce((least, width) => Math.min(least, width), indents[0] ?? 0);
  return diffLines(
    lines.map((line) =>
      /^[-+ ]/.test(line)
        ? `${line.charAt(0)} ${line.slice(1).replace(/^ +/, (spaces) => spaces.slice(indent))}`
        : line,
    ),
  );
}

const linesOf = (text: string) => text.replace(/\r?\n$/, "").split(/\r?\n/);

const diffLine = (line: string) => h("span", DIFF_KINDS[line.charAt(0)] ?? "", line);

function diffLines(lines: string[]): HTMLElement {
  const rows = lines.slice(0, DIFF_LINE_LIMIT).map((line) => diffLine(`${line}\n`));
  if (lines.length > rows.length) rows.push(h("span", "hunk", `… ${lines.length - rows.length} more lines`));
  return h("pre", "diff", h("code", {}, ...rows));
}
