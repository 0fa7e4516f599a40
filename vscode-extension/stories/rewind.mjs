// Taking changes back.

import assert from "node:assert/strict";
import { bash } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { becomes, gone, sees } from "./rig/wait.mjs";

async function runShell(panel, model, prompt, command) {
  await model.script(bash(command), { say: "Ran it." });
  await panel.send(prompt);
  await panel.approve();
  await panel.answered("Ran it.");
}

story("Esc twice rewinds a shell command", async ({ code, panel, model }) => {
  code.write("precious.txt", "irreplaceable\n");
  await runShell(panel, model, "tidy up", "rm precious.txt");
  assert.equal(code.read("precious.txt"), undefined);

  await panel.escapeTwice();
  await code.pick("tidy up");
  await code.pick(/code and conversation/i);
  await sees(code.editor, "irreplaceable");
  await code.pick(/^Rewind code and conversation/);
  await becomes(() => code.read("precious.txt"), "irreplaceable\n");
  await becomes(() => panel.input.inputValue(), "tidy up");
  await gone(panel.locator(".answer"));
  await gone(panel.locator(".note").filter({ hasText: "will be written" }));

  const undo = panel.locator(".note button").filter({ hasText: "Undo" });
  await undo.click();
  await becomes(() => code.read("precious.txt"), undefined);
  await gone(undo);
  await panel.locator(".note button").filter({ hasText: "Redo" }).click();
  await becomes(() => code.read("precious.txt"), "irreplaceable\n");
});

story("a rewind that conflicts with the user's edit lets them choose", async ({ code, panel, model }) => {
  code.write("contested.txt", "original\n");
  await runShell(panel, model, "overwrite", "echo agent > contested.txt");
  code.write("contested.txt", "mine\n");

  await panel.act("overwrite", "rewind");
  await code.pick(/code only/i);
  await code.asks("first decide");
  await code.pick("contested.txt");
  await code.pick("Merge with markers");
  await code.pick(/^Rewind the code/);
  await becomes(() => /<{7}[^]*mine[^]*>{7}/.test(code.read("contested.txt")), true);
});

story("the session's changes are shown, and one is reverted", async ({ code, panel, page, model }) => {
  code.write("one.txt", "before\n");
  code.write("two.txt", "before\n");
  await runShell(panel, model, "change both", "echo after > one.txt; echo after > two.txt");

  await code.command("Tine: Show Changes");
  await code.pick("one.txt");
  await sees(page.locator(".editor-instance"), "after");
  await code.pick(/revert/i);
  await becomes(() => code.read("one.txt"), "before\n");
  assert.equal(code.read("two.txt"), "after\n");
  await page.keyboard.press("Escape");
});
