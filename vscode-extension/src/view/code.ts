// Highlighted code blocks and diffs.

import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";
import { copyButton, h } from "./dom";

const lowlight = createLowlight(common);
/** Longer code stays plain, since highlighting holds up the page. */
const HIGHLIGHT_LIMIT = 30_000;
/** A block that is still streaming is highlighted again in every frame. */
const STREAMING_HIGHLIGHT_LIMIT = 2000;
const DIFF_LINE_LIMIT = 2000;

export function codeBlock(source: string, language: string, streaming: boolean): HTMLElement {
  const text = source.replace(/\n$/, "");
  const limit = streaming ? STREAMING_HIGHLIGHT_LIMIT : HIGHLIGHT_LIMIT;
  const colored = text.length <= limit && lowlight.registered(language);
  const code = h("code", {}, ...(colored ? lowlight.highlight(language, text).children.map(span) : [text]));
  const body = language === "diff" ? diffLines(text, false) : h("pre", {}, code);
  return h(
    "div",
    "code",
    body,
    copyButton("Copy code", () => text),
  );
}

function span(node: RootContent): Node | string {
  if (node.type !== "element") return node.type === "text" ? node.value : "";
  const { className } = node.properties;
  return h("span", Array.isArray(className) ? className.join(" ") : "", ...node.children.map(span));
}

/** `oneFile` leaves out the heading that names the file. */
export function diffLines(diff: string, oneFile = true): HTMLElement {
  const lines = diff.replace(/\r?\n$/, "").split(/\r?\n/);
  const body = oneFile ? lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1) : lines;
  const kinds: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
  const rows = body.slice(0, DIFF_LINE_LIMIT).map((line) => h("span", kinds[line.charAt(0)] ?? "", `${line}\n`));
  if (body.length > rows.length) rows.push(h("span", "hunk", `… ${body.length - rows.length} more lines`));
  return h("pre", "diff", h("code", {}, ...rows));
}
