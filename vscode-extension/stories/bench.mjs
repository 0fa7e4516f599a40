// Prints how long a session takes to open, and how smoothly text streams, in real VS Code.

import { once } from "node:events";
import { createServer, request } from "node:http";
import { gone } from "./rig/wait.mjs";
import { Workbench } from "./rig/workbench.mjs";

const ROUNDS = 9;
const ITEMS_PER_STEP = 50;
const WORDS = 2000;

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round((values.length - 1) * share)];
const spread = (values) => [0.5, 0.99, 1].map((share) => quantile(values, share).toFixed(1)).join(" / ");

async function store(code, items) {
  const step = (n) => ({
    say: `Step **${n}**:\n\n\`\`\`js\nconst step = ${n};\n\`\`\``,
    calls: Array.from({ length: ITEMS_PER_STEP - 1 }, (_, k) => ({ name: "Glob", input: { pattern: `${n}-${k}` } })),
  });
  await code.model.script(...Array.from({ length: items / ITEMS_PER_STEP }, (_, n) => step(n)), { say: "Done." });
  code.tine(["-p", "work", "-n", `items-${items}`]);
}

/** From Enter on `/resume` to the frame that shows the last answer. */
async function timeOpening(code, panel, items) {
  await code.command("Tine: New Session");
  await gone(panel.locator(".item"));
  await panel.input.fill(`/resume items-${items} `);
  return panel.input.evaluate(async (input) => {
    const start = performance.now();
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    while (!document.querySelector(".answer")) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  });
}

async function opening(code, panel) {
  const times = new Map([
    [100, []],
    [10_000, []],
  ]);
  for (const items of times.keys()) await store(code, items);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [items, list] of times) list.push(await timeOpening(code, panel, items));
  }
  const [small, large] = [...times.values()].map((list) => quantile(list, 0.5));
  console.log(`Open 100 items: ${small.toFixed(0)} ms; 10,000 items: ${large.toFixed(0)} ms (median of ${ROUNDS})`);
  console.log(`  ratio ${(large / small).toFixed(2)}; target at most 1.5`);
}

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

async function streaming(code) {
  const sent = [];
  const relay = await startRelay(code.model.url, sent);
  const script = `#!/bin/sh\nANTHROPIC_BASE_URL=${relay} exec '${process.env.TINE_BIN}' "$@"\n`;
  await code.command("Tine: New Session");
  code.useBinary(code.write("../relayed", script, 0o755));
  await code.reload();
  const panel = await code.fresh();

  await panel.ask("warm up", "OK.");

  // Tracing slows the page down, so the two are measured apart.
  const tasks = await traceTasks(code.browser, () => stream(code, panel));
  const shown = await stream(code, panel);
  const delays = shown.map((time, n) => time - sent[n]);
  console.log(`Stream ${WORDS} tokens at 200 a second (median / 99% / longest)`);
  console.log(`  from the model to the page: ${spread(delays)} ms; target 50`);
  console.log(`  CPU time of a task on the interface thread: ${spread(tasks)} ms; target 16`);
  console.log(`  tasks over 16 ms: ${tasks.filter((time) => time > 16).length} of ${tasks.length}`);
}

/** Streams paragraphs, lists and code, a hundred words to each. Returns when each word reached the page. */
async function stream(code, panel) {
  const shapes = [
    (lines) => lines.join(" "),
    (lines) => `- ${lines.join("\n- ")}`,
    (lines) => `\`\`\`js\n${lines.join(";\n")}\n\`\`\``,
  ];
  const line = (from) => Array.from({ length: 10 }, (_, n) => `w${from + n}x`).join(" ");
  const block = (_, b) => shapes[b % shapes.length](Array.from({ length: 10 }, (_, l) => line(b * 100 + l * 10)));
  await code.model.script({ say: Array.from({ length: WORDS / 100 }, block).join("\n\n"), tokensPerSecond: 200 });
  await panel.locator("body[data-status=idle]").waitFor();
  await panel.input.fill("stream");
  return panel.input.evaluate((input, words) => {
    const items = document.querySelector(".items");
    const shown = [];
    input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    return new Promise((resolve) => {
      new MutationObserver((_, observer) => {
        const last = /w(\d+)x\W*$/.exec(items.lastChild.querySelector(".markdown")?.lastChild?.textContent ?? "");
        while (last && shown.length <= Number(last[1])) shown.push(Date.now());
        if (shown.length < words) return;
        observer.disconnect();
        resolve(shown);
      }).observe(items, { childList: true, subtree: true });
    });
  }, WORDS);
}

/** The milliseconds of CPU time that each task takes on the threads that draw the window and the page. */
async function traceTasks(browser, work) {
  await browser.startTracing(undefined, { categories: ["disabled-by-default-devtools.timeline"] });
  await work();
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const thread = ({ pid, tid }) => `${pid}/${tid}`;
  const mains = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(thread));
  const tasks = traceEvents.filter((event) => event.name === "RunTask" && event.tdur && mains.has(thread(event)));
  return tasks.map(({ tdur }) => tdur / 1000);
}

const code = new Workbench();
try {
  await code.start();
  await opening(code, await code.fresh());
  await streaming(code);
} finally {
  await code.stop();
}
