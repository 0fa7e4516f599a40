// How long each feature takes, from Enter to the frame that shows its result.

import { bash, call } from "../rig/model.mjs";
import { quantile } from "./quantile.mjs";

const ROUNDS = 9;
const ITEMS_PER_STEP = 50;
const FILES = 20;
const MENU = ".quick-input-widget:not([style*='display: none']) .monaco-list-row";

/** Times what is typed, until it brings up this selector and text. */
const typing = (typed, selector, text) => [
  typed,
  async (code, panel) => {
    const taken = await time(code, panel, typed, selector, text);
    if (selector === MENU) await code.quickInput.press("Escape");
    return taken;
  },
];

const FEATURES = [
  typing("/resume", MENU, "worked"),
  typing("/search comment", MENU, "comment"),
  typing("/context", ".context:not([hidden])", "Messages"),
  typing("/cost", ".note", "list prices"),
  typing("/rewind", MENU, "change"),
  typing("/rewind 1 --restore code", MENU, "Rewind the code"),
  typing("/changes", MENU, "f0.py"),
  typing("/tree", MENU, "prompts"),
  typing("/btw why", ".aside:not([hidden])", "OK."),
  typing("/branch", ".note", "ranch"),
  typing("go on", ".answer", "OK."),
  typing("/compact", ".compaction", ""),
  typing("/export ../out.md --force", ".note", "Exported"),
  ["A prompt, to its approval", timeApproval],
  ["Ask in branch, to its answer", timeAskInBranch],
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

async function timeApproval(code, panel) {
  await code.model.script(call("Write", { file_path: code.path("new.txt"), content: "a line\n".repeat(300) }));
  const taken = await time(code, panel, "write a file", "[role=alertdialog]:not([hidden])", "new.txt");
  await code.page.locator(".monaco-diff-editor").waitFor();
  await panel.button("Stop").click();
  return taken;
}

/** The answer comes in a new tab, whose page has to load first. */
async function timeAskInBranch(code) {
  await code.model.script({ say: "Because." });
  await code.openFile("a.txt");
  await code.command("Tine: Ask in Branch…");
  await code.asks("Ask in Branch");
  await code.quickInput.fill("why");
  const loaded = code.page.waitForEvent("framenavigated", (frame) => frame.url().includes("fake.html"));
  const start = Date.now();
  await code.page.keyboard.press("Enter");
  const answered = () =>
    [...document.querySelectorAll(".answer")].at(-1)?.textContent.includes("Because.") && Date.now();
  const shown = await (await (await loaded).waitForFunction(answered)).jsonValue();
  await code.command("View: Close All Editors");
  return shown - start;
}

async function timeOpening(code, panel, name) {
  await code.newSession();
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
  for (const [feature, measure] of FEATURES) {
    const medians = [];
    for (const name of names) {
      const times = [];
      for (let round = 0; round < 3; round++) {
        await timeOpening(code, panel, name);
        // In a branch, so that each round finds the session the same.
        if (feature !== "/branch") await time(code, panel, "/branch", ".note", "ranch");
        times.push(await measure(code, panel));
        await panel.locator("body[data-status=idle]").waitFor();
      }
      medians.push(quantile(times, 0.5));
    }
    console.log(`${feature} | ${medians.join(" ms | ")} ms`);
  }
}
