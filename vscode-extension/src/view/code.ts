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
  const body = language === "diff" ? diffLines(linesOf(text)) : h("pre", {}, code);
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

function diffLines(lines: string[]): HTMLElement {
  const kinds: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };
  const rows = lines.slice(0, DIFF_LINE_LIMIT).map((line) => h("span", kinds[line.charAt(0)] ?? "", `${line}\n`));
  if (lines.length > rows.length) rows.push(h("span", "hunk", `… ${lines.length - rows.length} more lines`));
  return h("pre", "diff", h("code", {}, ...rows));
}
