// How long each feature takes, from Enter to the frame that shows its result.

import { bash, call } from "../rig/model.mjs";
import { quantile } from "./quantile.mjs";

const ROUNDS = 9;
const ITEMS_PER_STEP = 50;
const FILES = 20;
const MENU = ".quick-input-widget:not([style*='display: none']) .monaco-list-row";

/** What is typed, and the selector and text of what it brings up. */
const FEATURES = [
  ["/resume", MENU, "worked"],
  ["/search comment", MENU, "comment"],
  ["/context", ".context:not([hidden])", "Messages"],
  ["/cost", ".note", "list prices"],
  ["/rewind", MENU, "change"],
  ["/rewind 1 --restore code", MENU, "Rewind the code"],
  ["/changes", MENU, "f0.py"],
  ["/tree", MENU, "prompts"],
  ["/btw why", ".aside:not([hidden])", "OK."],
  ["/branch", ".note", "ranch"],
  ["go on", ".answer", "OK."],
  ["/compact", ".compaction", ""],
];

async function time(code, panel, typed, selector, text) {
  const watcher = await (selector === MENU ? code.page : panel.frame).evaluateHandle(
    ([selector, text]) => ({
      shown: (async () => {
        const count = () =>
          [...document.querySelectorAll(selector)].filter((it) => it.textContent.includes(text)).length;
        for (const before = count(), start = Date.now(); count() <= before;) {
          if (Date.now() - start > 20_000) throw new Error(`No ${selector} shows "${text}".`);
          await new Promise(requestAnimationFrame);
        }
        await new Promise((resolve) => setTimeout(resolve));
        return Date.now();
      })(),
    }),
    [selector, text],
  );
  await panel.input.fill(`${typed} `);
  const start = await panel.input.evaluate((input) => {
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    return Date.now();
  });
  return (await watcher.evaluate(({ shown }) => shown)) - start;
}

async function timeOpening(code, panel, name) {
  await code.command("Tine: New Session");
  await panel.locator(".welcome").waitFor();
  return time(code, panel, `/resume ${name}`, ".answer", "Finished.");
}

export async function opening(code, panel) {
  const sessions = [
    ["100 items", 100, 200_000],
    ["10,000 items, compacted to fit a 200k window", 10_000, 200_000],
    ["10,000 items, all in a 1M window", 10_000, 1_000_000],
  ];
  const file_path = code.write("a.txt", "a line\n".repeat(10));
  for (const [index, [, items, window]] of sessions.entries()) {
    const calls = Array.from({ length: ITEMS_PER_STEP - 1 }, () => call("Read", { file_path }).calls[0]);
    const step = { say: "Reading **these**:\n\n```js\nconst a = 1;\n```", calls };
    await code.model.script(...Array.from({ length: items / ITEMS_PER_STEP }, () => step), { say: "Finished." });
    const model = window > 200_000 ? ["--model", "claude-sonnet-5-6"] : [];
    code.tine(["-p", "work", "-n", `items-${index}`, ...model, "--settings", `{"autoCompactWindow":${window}}`]);
    await code.model.reset();
  }
  const times = sessions.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, list] of times.entries()) list.push(await timeOpening(code, panel, `items-${index}`));
  }
  const medians = times.map((list) => quantile(list, 0.5));
  for (const [index, [label]] of sessions.entries()) {
    console.log(`Open ${label}: ${medians[index]} ms, ratio ${(medians[index] / medians[0]).toFixed(2)}`);
  }
}

/** A session in which each prompt read a file and changed it. */
async function work(code, prompts) {
  const name = `worked-${prompts}`;
  for (let n = 0; n < FILES; n++) code.write(`${name}/f${n}.py`, "value = 1\n".repeat(300));
  for (let n = 0; n < prompts; n++) {
    const [file, say] = [`${name}/f${n % FILES}.py`, `${"I added a **comment**. ".repeat(20)}Finished.`];
    await code.model.script(bash(`cat ${file}`), bash(`echo '# ${n}' >> ${file}`), { say });
    code.tine(["-p", "change it", "--session-id", name, "-n", name, "--dangerously-skip-permissions"]);
    await code.model.reset();
  }
  return name;
}

export async function features(code, panel) {
  const names = [await work(code, 100), await work(code, 1000)];
  console.log("Feature | 100 prompts | 1,000 prompts");
  for (const [typed, ...shown] of FEATURES) {
    const medians = [];
    for (const name of names) {
      const times = [];
      for (let round = 0; round < 3; round++) {
        await timeOpening(code, panel, name);
        // In a branch, so that each round finds the session the same.
        if (typed !== "/branch") await time(code, panel, "/branch", ".note", "ranch");
        times.push(await time(code, panel, typed, ...shown));
        if (shown[0] === MENU) await code.quickInput.press("Escape");
        await panel.locator("body[data-status=idle]").waitFor();
      }
      medians.push(quantile(times, 0.5));
    }
    console.log(`${typed} | ${medians.join(" ms | ")} ms`);
  }
}
