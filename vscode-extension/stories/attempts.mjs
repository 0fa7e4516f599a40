// Trying a prompt several ways. scripts/show-attempts tells this story on real projects too.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { story } from "./rig/story.mjs";
import { sees } from "./rig/wait.mjs";
import { source } from "./rig/workbench.mjs";

function readScenario(code) {
  if (process.env.TINE_SCENARIO) return JSON.parse(readFileSync(process.env.TINE_SCENARIO, "utf8"));
  const program = source("../tests/attempts/scenarios.py");
  return JSON.parse(code.run("python3", ["-B", program, "small", code.path("../attempts")]));
}

story("three attempts are approved at once, compared as diffs, and one is kept", async ({ code, page, model }) => {
  const { folder, command, steps, file, kept, other } = readScenario(code);
  const content = () => readFileSync(join(folder, file), "utf8");
  await code.open({ folder });
  await code.command("Tine: Open Conversation");
  const panel = await code.panel();
  await model.script(...steps);

  await panel.send(command);
  await panel.sees(".item.notice", "waiting for you");
  await code.picture("attempts-waiting");
  await panel.approval.locator(".choice").filter({ hasText: "Allow all edits" }).first().click();
  for (const result of ["quick-1 · check failed", "plain-2 · check passed", "applies one"]) {
    await panel.sees(".item.notice", result);
  }
  assert.ok(!content().includes(kept));

  await panel.locator(".item.notice .body").getByRole("button", { name: "Compare" }).click();
  await page.locator(".multiDiffEditor .view-lines").first().waitFor();
  await code.picture("attempts-compared");
  await panel.send("/compare 2 3");
  await sees(page.locator(".editor-instance .modified"), other.slice(-20));

  await panel.locator(".item.notice .body").getByRole("button", { name: "Keep one…" }).click();
  await code.pick("plain-2");
  await code.pick(/^Keep plain-2/);
  await panel.sees(".note", "Discarded the worktrees");
  await code.picture("attempts-kept");
  assert.ok(content().includes(kept));
  assert.equal(code.run("git", ["worktree", "list"], folder).trim().split("\n").length, 1);
});
