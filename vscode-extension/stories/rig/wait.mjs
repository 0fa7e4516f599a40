// Waits for conditions, generously, since the machine may be loaded.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export const TIMEOUT_MS = 90_000;

/** Repeats a check until it no longer throws, and returns its result. */
export async function eventually(check) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(100);
  }
}

export const becomes = (read, expected) => eventually(async () => assert.deepEqual(await read(), expected));
export const sees = (locator, hasText) => locator.filter({ hasText, visible: true }).first().waitFor();
export const gone = (locator) => locator.filter({ visible: true }).first().waitFor({ state: "hidden" });
