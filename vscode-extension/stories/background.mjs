// Work that goes on without a window.

import assert from "node:assert/strict";
import { bash } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { becomes, gone, sees } from "./rig/wait.mjs";

function runs(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

story("a turn and its dev server outlive a reload, and the server has a Stop", async ({ code, panel, model }) => {
  await model.script(bash("echo $$ > dev.pid; exec sleep 600"), { say: "Through the reload.", gate: "reload" });
  await panel.send("start the dev server");
  await panel.approve();
  await panel.button("Send to background").click();
  await panel.sees(".tool.running .task", "in the background");
  const pid = Number(code.read("dev.pid"));

  await code.reload();
  const again = await code.panel();
  await again.locator("body[data-status=running]").waitFor();
  await model.release("reload");
  await again.answered("Through the reload.");
  assert.ok(runs(pid));
  await again.sees(".tool.running .task", "in the background");
  await code.picture("background-command");

  await again.locator(".task").getByRole("button", { name: "Stop" }).click();
  await again.sees(".tool.interrupted .task", "stopped");
  await becomes(() => runs(pid), false);
});

story("a session that waits in another process is announced, and is one step away", async ({ code, page, model }) => {
  await model.script(bash("touch from-afar"), { say: "Done from afar." });
  code.tine(["--bg", "-n", "far-away", "make the file"]);
  const status = page.locator('.statusbar-item[id="tine.tine.running"]');
  await sees(status, "1 waiting");
  await sees(page.locator(".notification-toast"), "Tine is waiting in “far-away”");

  await status.click();
  await sees(code.rows, "waits for you");
  await code.picture("running");
  await code.pick("far-away");
  const panel = await code.panel();
  await panel.approve();
  await panel.answered("Done from afar.");
  await gone(status);
  await code.command("Notifications: Clear All Notifications");
});
