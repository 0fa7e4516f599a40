// A conversation's page, as a user sees it.

import assert from "node:assert/strict";
import { eventually, sees } from "./wait.mjs";

export const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export class Panel {
  /** `place` is `side` or `tab`. */
  static async find(page, place) {
    for (const frame of page.frames().toReversed()) {
      if (await frame.locator(`body.${place} .composer`).isVisible()) return new Panel(frame);
    }
    throw new Error(`No conversation is shown in the ${place}.`);
  }

  constructor(frame) {
    this.frame = frame;
    this.input = frame.getByRole("textbox", { name: "Prompt", exact: true });
    this.approval = frame.getByRole("alertdialog");
  }

  locator(selector) {
    return this.frame.locator(selector);
  }

  button(name) {
    return this.frame.getByRole("button", { name });
  }

  sees(selector, text) {
    return sees(this.locator(selector), text);
  }

  texts(kind) {
    return this.locator(`.item.${kind} > .body > :first-child`).allInnerTexts();
  }

  async send(text) {
    await this.input.fill(text);
    await this.input.press("Enter");
  }

  /** Sends a prompt, and waits for the end of the turn that gives this answer. */
  async ask(text, answer) {
    await this.send(text);
    await this.answered(answer);
  }

  async answered(answer) {
    await this.sees(".item.answer.done", answer);
    await this.locator("body[data-status=idle]").waitFor();
  }

  /** Waits until typing would go to the input box. */
  ready() {
    return eventually(async () => {
      assert.ok(await this.input.evaluate((input) => document.hasFocus() && document.activeElement === input));
    });
  }

  async pasteImage(png = PIXEL) {
    await this.input.evaluate((input, base64) => {
      const clipboardData = new DataTransfer();
      const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
      clipboardData.items.add(new File([bytes], "a.png", { type: "image/png" }));
      input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }, png);
    await this.sees(".composer .chip", "Pasted image");
  }

  approve() {
    return this.approval.locator(".choice").first().click();
  }

  /** In one go, since a loaded machine may be slower than the time allowed between the two. */
  escapeTwice() {
    return this.input.evaluate((input) => {
      for (const key of ["Escape", "Escape"]) input.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    });
  }

  /** Takes one of the actions that an item shows under the pointer. */
  async act(text, action) {
    const item = this.locator(".item").filter({ hasText: text }).first();
    await item.hover();
    await item.locator(`[data-action=${action}]`).click();
  }
}
