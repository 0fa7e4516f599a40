// The gauge and the context view.

import assert from "node:assert/strict";
import { call } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { eventually, gone, sees } from "./rig/wait.mjs";

story("compacting from the context view makes the gauge fall", async ({ code, panel, page, model }) => {
  const file_path = code.write("large.txt", "a line of some forty characters or more\n".repeat(1000));
  await model.script(call("Read", { file_path }), { say: "It is large." }, { say: "Welcome." });
  await panel.ask("read the large file", "It is large.");
  await panel.ask("thanks", "Welcome.");
  const percent = async () => Number(/(\d+)%/.exec(await code.gauge.innerText())[1]);
  await eventually(async () => assert.ok((await percent()) > 4));
  const before = await percent();
  await code.gauge.hover();
  await sees(page.locator(".monaco-hover"), "Messages");

  await code.gauge.click();
  await panel.sees(".context li:first-child", "large.txt");
  const answer = panel.locator(".context li").filter({ hasText: "It is large." });
  await answer.locator("[data-action=pin]").click();
  await sees(answer, "Pinned");
  await panel.locator(".context .primary").click();
  await code.enter(/./, "keep the file names");
  await eventually(async () => assert.ok((await percent()) < before / 2));
  await panel.locator(".growth .compacted").waitFor({ state: "attached" });
  assert.match(JSON.stringify(await model.requests("summary")), /keep the file names/);

  await panel.locator(".context").press("Escape");
  await gone(panel.locator(".context"));
  await panel.locator(".compaction .heading").click();
  await panel.locator(".compaction").getByRole("button", { name: /undo/i }).click();
  await eventually(async () => assert.ok((await percent()) > before / 2));
});

story("the gauge changes colour as it fills, and dropping an item empties it", async ({ code, panel, page, model }) => {
  const file_path = code.write("dropped.txt", "words that are not worth keeping\n".repeat(100));
  await model.script(call("Read", { file_path }), { say: "Read." }, { say: "Fuller.", inputTokens: 80_000 });
  await panel.ask("read it", "Read.");
  const coloured = code.gauge.and(page.locator(".warning-kind"));
  assert.equal(await coloured.count(), 0);
  await panel.ask("more", "Fuller.");
  await coloured.waitFor();
  await code.gauge.hover();
  await sees(page.locator(".monaco-hover"), "Cost so far");

  await code.gauge.click();
  await panel.locator(".context li").filter({ hasText: "dropped.txt" }).locator("[data-action=drop]").click();
  await panel.sees(".context li.dropped", "dropped.txt");
  await gone(coloured);
  await panel.ask("go on", "OK.");
  assert.doesNotMatch((await model.turns()).at(-1), /not worth keeping/);
});
