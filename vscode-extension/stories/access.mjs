// The panel with no pointer, and with a screen reader.

import assert from "node:assert/strict";
import { bash, call } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { becomes } from "./rig/wait.mjs";

/** Lines of the accessibility tree that are a role with no name. */
async function unnamed(panel) {
  const tree = await panel.locator("body").ariaSnapshot();
  return tree.match(/^\s*- (?:button|link|textbox|img|dialog|alertdialog|toolbar|listbox|log)(?: \[.*\])?:?$/gm) ?? [];
}

story("the keyboard reaches a message's links and actions", async ({ code, panel, page, model }) => {
  code.write("reached.txt", "one\ntwo\n");
  await model.script({ say: "See `reached.txt:2`." });
  await panel.ask("point at it", "reached.txt");
  await page.keyboard.press("Control+ArrowUp");
  await panel.locator(".answer:focus").waitFor();
  await page.keyboard.press("Tab");
  await panel.sees("a:focus", "reached.txt:2");
  await page.keyboard.press("ArrowUp");
  await panel.locator(".prompt:focus").waitFor();
  await page.keyboard.press("Tab");
  await panel.locator(".prompt [aria-label=Copy]:focus").waitFor();
  await page.keyboard.press("Tab");
  await panel.locator(".prompt [data-action=pin]:focus").waitFor();
  await page.keyboard.press("Enter");
  await panel.sees(".prompt .mark", "Pinned");
  await panel.locator(".prompt:focus-within").waitFor();
  await page.keyboard.press("Control+ArrowDown");
  await panel.ready();
});

story("every control has a name, and approvals and answers are announced", async ({ panel, model }) => {
  const todos = [{ content: "Name things", status: "in_progress", activeForm: "Naming" }];
  await model.script({ think: "Hm.", say: "```sh\nls\n```", ...call("TodoWrite", { todos }) }, bash("touch named"), {
    say: "All named.",
  });
  const announced = () => panel.locator("[aria-live=polite].announcer").textContent();
  await panel.send("name them");
  await becomes(announced, "Run this command?");
  await panel.send("queued");
  await panel.sees(".queue", "queued");
  await panel.locator(".prompt").hover();
  assert.deepEqual(await unnamed(panel), []);

  await panel.approve();
  await becomes(announced, "All named.");
  await panel.send("/context");
  await panel.locator(".growth").waitFor();
  assert.deepEqual(await unnamed(panel), []);
});
