// Builds elements. A string is always a text node, so nothing here can become markup.

import { actionIcon } from "../icons";
import type { Action } from "../protocol";
import { post } from "./host";

export type Child = Node | string | false | undefined;

export const present = (children: Child[]) => children.filter((child) => child !== false && child !== undefined);

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: string | Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (typeof attributes === "string") element.className = attributes;
  else for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/** Children that are in place already stay there, and so are not laid out again. */
export function fill(element: Element, ...children: Child[]): void {
  const [old, now] = [[...element.childNodes], present(children)];
  while (old.length > 0 && old[0] === now[0]) for (const list of [old, now]) list.shift();
  for (const node of old) node.remove();
  element.append(...now);
}

/** With a label, the icon says something that the text beside it does not. */
export function icon(name: string, label?: string): HTMLElement {
  const meaning: Record<string, string> = label
    ? { role: "img", "aria-label": label, title: label }
    : { "aria-hidden": "true" };
  return h("span", { class: `codicon codicon-${name}`, ...meaning });
}

/** An error is plain text, but for the commands and names that it puts in backticks. */
export function errorText(text: string, buttons: Child): Child[] {
  const parts = text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
  return [icon("error"), h("div", "plain", ...parts, buttons)];
}

type OnClick = (event: MouseEvent) => void;

/** After the first click of a double click, another button may have moved under the pointer. */
export function singleClick(run: () => void): OnClick {
  return ({ detail }) => {
    if (detail <= 1) run();
  };
}

export function button(className: string, onClick: OnClick, ...children: Child[]): HTMLButtonElement {
  const element = h("button", { class: className, type: "button" }, ...children);
  element.addEventListener("click", onClick);
  return element;
}

export function labelled<T extends HTMLElement>(element: T, label: string): T {
  element.title = element.ariaLabel = label;
  return element;
}

export function iconButton(name: string, label: string, onClick: OnClick): HTMLButtonElement {
  return labelled(button("icon", onClick, icon(name)), label);
}

export function copyButton(label: string, text: () => string): HTMLButtonElement {
  const element = iconButton("copy", label, () => {
    post({ type: "copy", text: text() });
    fill(element, icon("check"));
    setTimeout(() => fill(element, icon("copy")), 1200);
  });
  return element;
}

export function take({ command }: Action): void {
  post({ type: "command", command });
}

export function actionIcons(actions: Action[], onTake = take): HTMLButtonElement[] {
  return actions.map((action) => {
    const element = iconButton(
      actionIcon(action.id),
      action.label,
      singleClick(() => onTake(action)),
    );
    element.dataset.action = action.id;
    return element;
  });
}

export function actionButtons(actions: Action[], { primary = false, onTake = take } = {}): Child {
  const buttons = actions.map((action, index) =>
    button(
      primary && index === 0 ? "primary" : "secondary",
      singleClick(() => onTake(action)),
      action.label,
    ),
  );
  return buttons.length > 0 && h("div", "buttons", ...buttons);
}

/** Keeps a key from the browser, and from VS Code, which hears of all that reach the window. */
export function consume(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
