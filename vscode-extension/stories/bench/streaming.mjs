// How soon streamed text is on the screen, and how long it holds the window up.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { source } from "../rig/workbench.mjs";
import { quantile } from "./quantile.mjs";

const repeat = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join("\n");
const SENTENCE = "The **parser** in `src/parse.ts` reads § one token, and then § decides.";

/** About 2,000 words each. A `§` becomes a numbered word, whose way to the screen is timed. */
const ANSWERS = {
  "Paragraphs, lists and code": repeat(5, () =>
    [
      `${repeat(12, () => SENTENCE)}\n`,
      `${repeat(12, () => `- ${SENTENCE}`)}\n`,
      `\`\`\`js\n${repeat(12, (n) => `const a${n} = parse("text", { depth: ${n} }); // §`)}\n\`\`\`\n`,
    ].join("\n"),
  ),
  "One source file": `\`\`\`ts\n${readFileSync(source("src/pane.ts"), "utf8").replaceAll(";\n", "; // §\n")}\`\`\`\n\nDone §`,
  "One list": repeat(150, (n) => `${n + 1}. ${SENTENCE}`),
  "One table": `| File | Line | Note |\n|---|---|---|\n${repeat(160, (n) => `| \`src/f${n}.ts\` | ${n} | a **short** § note here |`)}`,
};

const spread = (values) => [0.5, 0.99, 1].map((share) => quantile(values, share).toFixed(0)).join(" / ");

/** Stands before the scripted model, and notes when each numbered word leaves it. */
async function startRelay(target, sent) {
  const relay = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const forwarded = request(target + incoming.url, { method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers);
      answer.on("data", (chunk) => {
        for (const [, n] of String(chunk).matchAll(/w(\d+)x/g)) sent[n] = Date.now();
      });
      answer.pipe(outgoing);
    });
    incoming.pipe(forwarded);
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${relay.address().port}`;
}

export async function streaming(code) {
  const sent = [];
  const relay = await startRelay(code.model.url, sent);
  const script = `#!/bin/sh\nANTHROPIC_BASE_URL=${relay} exec '${process.env.TINE_BIN}' "$@"\n`;
  await code.newSession();
  code.useBinary(code.write("../relayed", script, 0o755));
  await code.reload();
  const panel = await code.fresh();
  // VS Code goes on starting for some seconds after a reload.
  await stream(code, panel, Object.values(ANSWERS)[0]);

  console.log("At 200 tokens a second, from the model to the screen: median / 99% / longest");
  for (const [name, answer] of Object.entries(ANSWERS)) {
    const delays = (await stream(code, panel, answer)).map((time, n) => time - sent[n]);
    console.log(`  ${name}: ${spread(delays)} ms`);
  }
  // Tracing slows the page down, so the two are measured apart.
  console.log("CPU time meanwhile: the longest task / the longest full garbage collection");
  for (const [name, answer] of Object.entries(ANSWERS)) {
    console.log(`  ${name}: ${await traceTasks(code.browser, () => stream(code, panel, answer))}`);
  }
  console.log(`  The idle window, for 20 s: ${await traceTasks(code.browser, () => setTimeout(20_000))}`);
}

/** Returns when the frame that shows each numbered word had been drawn. */
async function stream(code, panel, answer) {
  let words = 0;
  await code.model.script({ say: answer.replaceAll("§", () => `w${words++}x`), tokensPerSecond: 200 });
  await panel.locator("body[data-status=idle]").waitFor();
  await panel.input.fill("stream");
  const shown = await panel.input.evaluate((input, words) => {
    const items = document.querySelector(".items");
    const [shown, before] = [[], items.lastChild];
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    return new Promise((resolve) => {
      // Text is added just before a frame is drawn, so the next task comes after that frame.
      const look = () => {
        const text = items.lastChild === before ? "" : items.lastChild.textContent.slice(-1000);
        while (text.includes(`w${shown.length}x`)) shown.push(Date.now());
        if (shown.length < words) return;
        observer.disconnect();
        resolve(shown);
      };
      const observer = new MutationObserver(() => scheduler.postTask(look, { priority: "user-blocking" }));
      observer.observe(items, { childList: true, characterData: true, subtree: true });
    });
  }, words);
  await panel.locator("body[data-status=idle]").waitFor();
  return shown;
}

/** The CPU time of the longest task on the threads that draw the window and the page, and of their longest collection. */
async function traceTasks(browser, work) {
  await browser.startTracing(undefined, { categories: ["devtools.timeline", "disabled-by-default-devtools.timeline"] });
  await work();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const thread = ({ pid, tid }) => `${pid}/${tid}`;
  const mains = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(thread));
  const named = (name) => traceEvents.filter((event) => event.name === name && event.tdur && mains.has(thread(event)));
  const collections = named("MajorGC");
  const within = (task) => (part) => part.tid === task.tid && part.ts >= task.ts && part.ts < task.ts + task.dur;
  const tasks = named("RunTask").filter((task) => !collections.some(within(task)));
  const longest = (events) => `${(events.reduce((most, { tdur }) => Math.max(most, tdur), 0) / 1000).toFixed(1)} ms`;
  return `${longest(tasks)} / ${longest(collections)}`;
}
