// The input box.

import assert from "node:assert/strict";
import { bash, titled } from "./rig/model.mjs";
import { PIXEL } from "./rig/panel.mjs";
import { story } from "./rig/story.mjs";
import { becomes, gone, sees } from "./rig/wait.mjs";

/** Presses Enter while an input method holds text, then commits that text. */
async function compose(page) {
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Input.imeSetComposition", { text: "ni", selectionStart: 2, selectionEnd: 2 });
  await devTools.send("Input.dispatchKeyEvent", {
    type: "rawKeyDown",
    key: "Enter",
    code: "Enter",
    windowsVirtualKeyCode: 229,
  });
  await devTools.send("Input.insertText", { text: "你" });
  await devTools.detach();
}

story("Enter sends nothing while composing, in any text box", async ({ panel, page, model }) => {
  await panel.input.click();
  await compose(page);
  await becomes(() => panel.input.inputValue(), "你");
  await model.script(bash("touch composed"), { say: "Understood." });
  await page.keyboard.type("!");
  await page.keyboard.press("Enter");

  await panel.approval.waitFor();
  await panel.send("queued");
  await panel.locator(".queue [data-action=edit]").click();
  await panel.locator(".ask textarea:focus").waitFor();
  await compose(page);
  await page.keyboard.type(".");
  await page.keyboard.press("Enter");
  await panel.sees(".queue", "queued你.");

  await panel.approval.getByRole("button").last().click();
  await page.locator(".quick-input-widget input:focus").waitFor();
  await compose(page);
  await page.keyboard.type("?");
  await page.keyboard.press("Enter");
  await panel.answered("Understood.");
  assert.deepEqual(await panel.texts("prompt"), ["你!", "queued你."]);
  assert.match((await model.turns()).at(-1), /你\?/);
});

story("the input has lines, history, completion and pasted images", async ({ code, panel, page, model }) => {
  code.write("completed-file.txt", "its contents");
  await model.script({ say: "Seen." });
  await panel.input.click();
  await page.keyboard.type("look at @completed-f");
  await panel.sees("[role=option]", "completed-file.txt");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("please");
  await panel.pasteImage();
  await page.keyboard.press("Enter");
  await panel.answered("Seen.");
  const [request] = await model.turns();
  assert.ok(request.includes("its contents") && request.includes(PIXEL));

  await page.keyboard.press("ArrowUp");
  assert.equal(await panel.input.inputValue(), "look at @completed-file.txt \nplease");
  await panel.escapeTwice();
  assert.equal(await panel.input.inputValue(), "");
  await page.keyboard.type("/stat");
  await panel.sees("[role=option][aria-selected=true]", "/status");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Enter");
  await panel.sees(".note", "scripted");
});

story("the header changes the name and the mode, and so does Shift+Tab", async ({ code, panel, page }) => {
  await panel.input.fill("kept");
  await panel.input.press("Shift+Tab");
  await panel.sees("header .mode", "Accept edits");
  await panel.button(/^Mode:/).click();
  await code.pick(/^plan/i);
  await panel.sees("header .mode", "Plan");
  await panel.ready();
  await panel.button(/^Rename session/).click();
  await code.enter(/name/i, "Named here");
  await panel.sees("header .name", "Named here");
  await panel.ready();
  await panel.button(/^Model:/).click();
  await sees(code.rows, "scripted");
  await page.keyboard.press("Escape");
  await panel.ready();
  assert.equal(await panel.input.inputValue(), "kept");
});

story("each session keeps its draft, also over a reload that resumes it", async ({ code, panel, model }) => {
  await model.script({ say: "Apples." }, { say: "Pears." }, { say: "More apples." });
  await model.script(titled("First fruit"), titled("Second fruit"));
  await panel.ask("First fruit", "Apples.");
  await panel.input.fill("draft about apples");
  await code.newSession();
  await becomes(() => panel.input.inputValue(), "");
  await panel.ask("Second fruit", "Pears.");
  await panel.input.fill("draft about pears");
  await code.resume("First fruit");
  await becomes(() => panel.input.inputValue(), "draft about apples");

  await code.reload();
  const reloaded = await code.panel();
  await reloaded.sees(".answer", "Apples.");
  await becomes(() => reloaded.input.inputValue(), "draft about apples");
  await reloaded.input.press("Enter");
  await reloaded.answered("More apples.");
  assert.match((await model.turns()).at(-1), /First fruit.*Apples\..*draft about apples/);
  await code.resume("Second fruit");
  await becomes(() => reloaded.input.inputValue(), "draft about pears");
});

story("what is typed straight after a command goes to the session that it opens", async ({ code, panel, model }) => {
  await model.script({ say: "Plums." }, { say: "Figs." }, titled("Stone fruit"));
  await panel.ask("Stone fruit", "Plums.");
  await panel.input.fill("an old draft");
  await code.newSession();
  await becomes(() => panel.input.inputValue(), "");
  await panel.ask("Soft fruit", "Figs.");
  await panel.input.evaluate((input) => input.addEventListener("blur", () => (input.dataset.blurred = "")));
  const sendAndType = async (command, text) => {
    await panel.input.fill(command);
    await panel.input.evaluate((input, text) => {
      input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
      document.execCommand("insertText", false, text);
    }, text);
  };

  await sendAndType("/clear soft", "typed ahead");
  await gone(panel.locator(".item"));
  await panel.sees(".note", "soft");
  assert.equal(await panel.input.inputValue(), "typed ahead");
  await sendAndType("/resume Stone fruit", "and more");
  await becomes(() => panel.input.inputValue(), "an old draft\nand more");
  assert.equal(await panel.input.getAttribute("data-blurred"), null);
  await code.resume("soft");
  await panel.sees(".answer", "Figs.");
  await becomes(() => panel.input.inputValue(), "");
});
