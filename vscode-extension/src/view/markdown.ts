// Markdown as elements, built from the parser's tokens. No HTML string is ever made, and no image is loaded.

import markdownIt from "markdown-it";
import type { Token } from "markdown-it";
import { codeBlock } from "./code";
import { h, icon } from "./dom";
import { inlineCode, linkTo, prose } from "./references";

const parser = markdownIt({ html: false, linkify: true, breaks: true });
// Otherwise `main.rs` and `notes.md` would be web addresses.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const ROW_HOLDERS = new Set(["UL", "OL", "TABLE", "TBODY"]);

export function markdown(text: string): HTMLElement {
  const view = new Markdown();
  view.show(text, false);
  return view.element;
}

/** While text streams, only its last blocks are parsed and drawn again, so earlier ones cost a frame nothing. */
export class Markdown {
  readonly element = h("div", "markdown");
  private settledText = "";
  private settledNodes = 0;

  show(source: string, streaming: boolean): void {
    const text = source.replace(/\r\n?/g, "\n");
    if (!text.startsWith(this.settledText)) [this.settledText, this.settledNodes] = ["", 0];
    const rest = text.slice(this.settledText.length);
    const tokens = parser.parse(rest, {});
    const [fresh, from] = [h("div"), this.settledNodes];

    // The last block may yet join the one before it, as `2` does once it is `2. item`.
    const open = streaming ? tokens.filter(({ level, nesting }) => level === 0 && nesting >= 0).at(-2) : undefined;
    const split = open ? tokens.indexOf(open) : 0;
    if (open?.map && split > 0) {
      draw(tokens.slice(0, split), fresh, false);
      this.settledText += `${rest.split("\n", open.map[0]).join("\n")}\n`;
      this.settledNodes += fresh.childNodes.length;
    }
    draw(tokens.slice(split), fresh, streaming);
    patch(this.element, fresh, from);
  }
}

/** Replaces only the children that differ, so that a long list or table is not laid out afresh as it grows. */
function patch(shown: Node, fresh: Node, from = 0): void {
  const old = [...shown.childNodes].slice(from);
  for (const node of [...fresh.childNodes]) {
    const was = old.shift();
    if (!was) shown.appendChild(node);
    else if (ROW_HOLDERS.has(node.nodeName) && was.cloneNode().isEqualNode(node.cloneNode())) patch(was, node);
    else if (!was.isEqualNode(node)) was.replaceWith(node);
  }
  for (const node of old) node.remove();
}

function draw(tokens: Token[], root: HTMLElement, streaming: boolean): void {
  const parents = [root];
  for (const token of tokens) {
    const parent = parents.at(-1) ?? root;
    if (token.hidden) continue;
    if (token.nesting === 1) parents.push(parent.appendChild(container(token)));
    else if (token.nesting === -1) parents.pop();
    else if (token.type === "inline") draw(token.children ?? [], parent, streaming);
    else parent.append(...leaf(token, parent.closest("a") !== null, streaming));
  }
}

const attribute = (token: Token, name: string) => String(token.attrGet(name) ?? "");

function target(token: Token, name: string): HTMLElement {
  const url = attribute(token, name);
  return linkTo(url.includes("://") ? url : parser.normalizeLinkText(url));
}

function container(token: Token): HTMLElement {
  if (token.type === "link_open") return target(token, "href");
  // The parser picks the tag, from a fixed few.
  const element = document.createElement(token.tag);
  if (element instanceof HTMLOListElement) element.start = Number(attribute(token, "start") || 1);
  const alignment = attribute(token, "style").replace("text-align:", "");
  if (alignment) element.style.textAlign = alignment;
  return element;
}

function leaf(token: Token, inLink: boolean, streaming: boolean): (Node | string)[] {
  switch (token.type) {
    case "fence":
    case "code_block":
      return [codeBlock(token.content, token.info.trim().split(/\s/, 1).join().toLowerCase(), streaming)];
    case "code_inline":
      return [inLink ? h("code", {}, token.content) : inlineCode(token.content)];
    case "image": {
      const element = inLink ? h("span") : target(token, "src");
      element.append(icon("file-media"), ` ${token.content || "image"}`);
      return [element];
    }
    case "softbreak":
    case "hardbreak":
      return [h("br")];
    case "hr":
      return [h("hr")];
    default:
      return inLink ? [token.content] : prose(token.content);
  }
}
