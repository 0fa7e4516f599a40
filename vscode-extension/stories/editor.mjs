// Code actions, the selection, diagnostics and keys.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { call } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { eventually, gone, sees } from "./rig/wait.mjs";
import { source } from "./rig/workbench.mjs";

async function selectSecondLine(code, name) {
  await code.openFile(name);
  await code.editor.click();
  for (const key of ["Control+Home", "ArrowDown", "Shift+End"]) await code.page.keyboard.press(key);
}

story("Ask in branch answers beside a turn in progress", async ({ code, panel, page, model }) => {
  code.write("asked.txt", "first\nthe selected line\nthird\n");
  await model.script({ say: "Main work done.", gate: "main" }, { when: "why this line?", say: "Because it must." });
  await panel.send("main work");
  await panel.sees(".prompt", "main work");
  await selectSecondLine(code, "asked.txt");
  await page.keyboard.press("Control+k");
  await page.keyboard.press("b");
  await code.enter("Ask in Branch", "why this line?");

  await (await code.panel("tab")).answered("Because it must.");
  assert.match((await model.turns()).at(-1), /the selected line/);
  await model.release("main");
  await panel.answered("Main work done.");
  assert.deepEqual(await panel.texts("prompt"), ["main work"]);
});

story("a selection goes with one prompt, and the light bulb adds it again", async ({ code, panel, page, model }) => {
  code.write("chip.txt", "unselected\nchosen words\n");
  await model.script({ say: "Got it." });
  await selectSecondLine(code, "chip.txt");
  await panel.sees(".composer .chip", "chip.txt:2");
  await panel.ask("what is this?", "Got it.");
  const [request] = await model.turns();
  assert.ok(request.includes("chosen words") && !request.includes("unselected"));
  await gone(panel.locator(".composer .chip"));

  await selectSecondLine(code, "chip.txt");
  await page.keyboard.press("Control+.");
  const action = page.locator(".action-widget .monaco-list-row").filter({ hasText: /add to conversation/i });
  await action.waitFor();
  await eventually(async () => {
    await page.keyboard.press("ArrowDown");
    assert.match(await action.getAttribute("class"), /focused/);
  });
  await page.keyboard.press("Enter");
  await panel.ready();
  await code.command("View: Close All Editors");
  await panel.button("Remove chip.txt:2").click();
});

story("the context menu fixes in a branch, and finds who wrote a line", async ({ code, panel, page, model }) => {
  const fromMenu = async (title) => {
    await selectSecondLine(code, "written.txt");
    await page.keyboard.press("Shift+F10");
    await page.getByRole("menuitem", { name: "Tine", exact: true }).hover();
    const entry = page.getByRole("menuitem", { name: title });
    await entry.hover();
    await entry.press("Enter");
  };
  const written = call("Write", { file_path: code.path("written.txt"), content: "first\nby the agent\n" });
  await model.script(written, { say: "Written." }, { say: "Nothing to fix." });
  await panel.send("write two lines");
  await panel.approve();
  await panel.answered("Written.");
  await code.newSession();

  await fromMenu("Show the Conversation That Wrote This");
  await panel.sees(".item.hit", "write two lines");
  await panel.ready();
  await fromMenu("Fix in Branch");
  const branch = await code.panel("tab");
  await branch.answered("Nothing to fix.");
  await branch.sees(".prompt .chip", "written.txt");
});

story("the editor's new errors reach the model", async ({ code, panel, page, model }) => {
  const file_path = code.write("broken.json", '{ "a": 1 }\n');
  await code.openFile("broken.json");
  await model.script(
    call("Read", { file_path }),
    call("Edit", { file_path, old_string: "1", new_string: "" }),
    { say: "Edited." },
    { say: "I see it." },
  );
  await panel.send("break it");
  await panel.approve();
  await panel.answered("Edited.");
  await gone(page.locator(".monaco-diff-editor"));
  await page.locator(".editor-instance .squiggly-error").waitFor();
  await panel.ask("any errors?", "I see it.");
  assert.match((await model.turns()).at(-1), /Value expected/);
});

story("the default keys take none that VS Code uses", async ({ code, page }) => {
  await code.command("Preferences: Open Default Keyboard Shortcuts (JSON)");
  await sees(code.editor, '"command"');
  const defaults = await eventually(async () => {
    await page.keyboard.press("Control+a");
    await page.keyboard.press("Control+c");
    const text = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(text, /tine\.open/);
    return [...text.matchAll(/"key": "([^"]+)",\s+"command": "([^"]+)"/g)];
  });
  for (const { key, command } of JSON.parse(readFileSync(source("package.json"))).contributes.keybindings) {
    assert.deepEqual(
      defaults.filter((binding) => binding[1] === key).map((binding) => binding[2]),
      [command],
    );
  }
});
