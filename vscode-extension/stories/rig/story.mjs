// A story is a test in the one VS Code that all of them share. Each starts from a blank conversation.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { after, test } from "node:test";
import { source, Workbench } from "./workbench.mjs";

const STORY_TIMEOUT_MS = 600_000;
const code = new Workbench();
let started;

after(() => code.stop());

export function story(name, tell) {
  test(name, { timeout: STORY_TIMEOUT_MS }, async (context) => {
    await (started ??= code.start());
    try {
      const panel = await code.fresh();
      await tell({ code, panel, page: code.page, model: code.model, context });
      assert.deepEqual(await code.model.takeRefusals(), []);
    } catch (error) {
      const picture = source(`failures/${name.replace(/\W+/g, "-")}.png`);
      mkdirSync(source("failures"), { recursive: true });
      await code.page.screenshot({ path: picture });
      context.diagnostic(`The screen is in ${picture}`);
      await code.recover();
      throw error;
    }
  });
}
