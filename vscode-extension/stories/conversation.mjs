// What a conversation looks like, and what its text cannot do.

import assert from "node:assert/strict";
import { bash, call } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { becomes, gone, sees } from "./rig/wait.mjs";

story("an answer streams as Markdown, with code to copy and files to open", async ({ code, panel, page, model }) => {
  code.write("notes/my plan.txt", "one\ntwo\nthree\n");
  code.write("notes/list.txt", "one\ntwo\nthree\n");
  const todos = [{ content: "Read the list", status: "in_progress", activeForm: "Reading" }];
  const say =
    "1. **First**\n\n2. Second\n\n```js\nconst a = 1;\n```\n\nSee `list.txt:3` and [the plan](notes/my%20plan.txt#L2).";
  await model.script(
    { think: "Let me ponder.", ...call("TodoWrite", { todos }) },
    call("Read", { file_path: code.path("notes/list.txt") }),
    { say, tokensPerSecond: 20 },
  );
  await panel.ask("explain", "the plan");

  assert.equal(await panel.locator(".answer ol").count(), 1);
  await panel.sees(".answer .hljs-keyword", "const");
  await panel.sees(".todos", "Read the list");
  await gone(panel.frame.getByText("Let me ponder."));
  await panel.locator(".thinking .heading").click();
  await panel.sees(".thinking .body", "Let me ponder.");
  await panel.locator(".tool .heading").filter({ hasText: "list.txt" }).click();
  await panel.sees(".tool .output", "three");

  await panel.button("Copy code").click();
  await becomes(() => page.evaluate(() => navigator.clipboard.readText()), "const a = 1;");
  await panel.frame.getByRole("link", { name: "list.txt:3" }).click();
  await sees(page.locator(".statusbar"), "Ln 3, Col 1");
  await panel.frame.getByRole("link", { name: "the plan" }).click();
  await sees(page.locator(".tab.active"), "my plan.txt");
  await sees(page.locator(".statusbar"), "Ln 2, Col 1");
});

story("streamed Markdown ends up as it is when drawn at once", async ({ code, panel, model }) => {
  const say = [
    "Heading\n---",
    "- tight\n- list\n  1. nested\n  2. twice",
    "3. a list that\n4. turns\n\n5. loose",
    "| left | right |\n|---|--:|\n| `a.js:1` | **one** |\n| two | [b](b.js#L2) |",
    "```js\nconst a = 1;\n\nconst b = 2;\n```",
    "> The end.",
  ].join("\n\n");
  await model.script({ say, tokensPerSecond: 20 });
  await panel.ask("stream", "The end.");
  const streamed = await panel.locator(".answer .markdown").innerHTML();
  await code.command("Tine: Move Session to a Tab");
  assert.equal(await (await code.panel("tab")).locator(".answer .markdown").innerHTML(), streamed);
});

story("long code is coloured while it streams, and is copied whole", async ({ panel, page, model }) => {
  const lines = (text) => Array.from({ length: 80 }, (_, n) => text.replace("N", n)).join("\n");
  const code = `${lines("const aN = 1;")}\n/*\n${lines("const in a comment N")}\n*/\n${lines("let bN = 2;")}`;
  const say = `See [the guide].\n\nIt says:\n\n\`\`\`js\n${code}\n\`\`\`\n\nFinished.\n\n[the guide]: https://example.com/guide`;
  await model.script({ say, tokensPerSecond: 1000, stallAt: "Finished", gate: "end" });
  await panel.send("stream");
  await becomes(() => panel.locator(".answer.running .hljs-keyword").count(), 160);
  assert.equal(await panel.locator(".answer .hljs-comment").count(), 1);
  await model.release("end");
  await panel.answered("Finished.");
  await panel.locator(".answer pre").selectText();
  assert.equal((await panel.frame.evaluate(() => String(getSelection()))).trim(), code);
  assert.equal(await panel.locator(".answer a").getAttribute("title"), "https://example.com/guide");
  await panel.button("Copy code").click();
  await becomes(() => page.evaluate(() => navigator.clipboard.readText()), code);
});

story("hostile Markdown stays text", async ({ code, panel, page, model }) => {
  const hostile = [
    '<img src="x" onerror="document.body.id=1"><script>document.body.id=1</script><iframe src="x"></iframe>',
    "[run](command:workbench.action.terminal.new) [js](javascript:alert(1)) [app](vscode://settings)",
    "<command:workbench.action.terminal.new> [cased](COMMAND:workbench.action.terminal.new)",
    `![leak](${model.url}/leak.png) $(zap)`,
    '```html"><b id="out">\n</code></pre><b id="out">\n```',
    "The end.",
  ].join("\n\n");
  code.write("hostile.md", hostile);
  const fetched = [];
  const note = (request) => fetched.push(request.url());
  page.on("request", note);
  await model.script(call("Read", { file_path: code.path("hostile.md") }), { say: hostile });
  await panel.ask(hostile, "The end.");
  await panel.locator(".tool .heading").click();
  await panel.sees(".tool .output", "<script>");
  page.off("request", note);

  await panel.sees(".answer", "<script>document.body.id=1</script>");
  assert.equal(await panel.locator("main :is(img, script, iframe, #out, [href]), body[id]").count(), 0);
  assert.deepEqual(await panel.locator(".answer a").evaluateAll((links) => links.map(({ title }) => title)), [
    `${model.url}/leak.png`,
  ]);
  assert.deepEqual(
    fetched.filter((url) => url.includes("leak")),
    [],
  );
  await assert.rejects(
    panel.locator("main").evaluate((main) => (main.innerHTML = "<b></b>")),
    /TrustedHTML/,
  );
});

story("Esc stops a turn, and Continue takes it up", async ({ panel, model }) => {
  await model.script({ say: "Half of an answer", stallAt: "answer" });
  await panel.send("go");
  await panel.sees(".answer", "Half of");
  await panel.send("a queued thought");
  await panel.sees(".queue", "a queued thought");
  await panel.locator(".queue [data-action=remove]").click();
  await gone(panel.locator(".queue"));
  await panel.input.press("Escape");

  await panel.sees(".answer .mark", "Stopped");

  await model.script({ say: "The rest." });
  await panel.button("Continue").click();
  await panel.answered("The rest.");
  await gone(panel.button("Continue"));
});

story("a command's output is live, and an error names its cause", async ({ code, panel, model }) => {
  await model.script(bash("echo started; until [ -e go ]; do sleep 0.1; done; echo finished"), {
    error: { status: 401, message: "invalid x-api-key" },
  });
  await panel.send("run it");
  await panel.locator(".tool .heading").click();
  await panel.sees(".tool.running .output", "started");
  code.write("go", "");
  await panel.sees(".tool.done .output", "finished");
  await panel.sees(".item.error", "401");
  await panel.sees(".item.error code", "/login");
  await panel.button("Add or change the key").click();
  await code.asks("Where does your model run");
  await code.quickInput.press("Escape");
});

story("a side question is answered in an overlay while the turn runs on", async ({ panel, model }) => {
  await model.script({ say: "The long job is done.", gate: "job" }, { when: "which port", say: "Port 80." });
  await panel.send("a long job");
  await becomes(async () => (await model.turns()).length, 1);
  await panel.send("/btw which port?");
  await panel.sees(".aside", "Port 80.");
  await panel.locator(".aside").press("Escape");
  await gone(panel.locator(".aside"));
  await model.release("job");
  await panel.answered("The long job is done.");
  assert.deepEqual(await panel.texts("prompt"), ["a long job"]);
});

/** Restarts the server, and returns a function that gives its latest process id. */
async function watchServer(code) {
  code.write("../pid", "");
  const script = `#!/bin/sh\necho $$ > '${code.path("../pid")}'\nexec '${process.env.TINE_BIN}' "$@"\n`;
  code.useBinary(code.write("../tine-with-pid", script, 0o755));
  const pid = () => Number(code.read("../pid"));
  await becomes(() => pid() > 0, true);
  return pid;
}

story("a server that dies is restarted, and the conversation is as it was", async ({ code, panel, model }) => {
  const pid = await watchServer(code);
  const killWorker = () => process.kill(Number(code.run("pgrep", ["-P", String(pid())])), "SIGKILL");
  await model.script({ say: "Before the crash." }, { say: "After the crash." });
  await panel.ask("one", "Before the crash.");

  const first = pid();
  process.kill(first, "SIGKILL");
  await becomes(() => pid() > 0 && pid() !== first, true);
  await panel.ask("two", "After the crash.");
  assert.deepEqual(await panel.texts("answer"), ["Before the crash.", "After the crash."]);

  await model.script({ say: "Half of an answer", stallAt: "answer" });
  await panel.send("talk");
  await panel.sees(".answer", "Half of an");
  killWorker();
  await panel.sees(".item.error", "ended unexpectedly");
  await panel.sees(".answer.interrupted", "Half of an");
  await code.picture("killed");

  await model.script(bash("touch never"));
  await panel.send("three");
  await panel.approval.waitFor();
  killWorker();
  await panel.locator(".tool.interrupted").waitFor();
  await panel.button("Continue").waitFor();
  await gone(panel.approval);
  assert.equal(code.read("never"), undefined);
  await code.recover();
});

story("hostile session and file names stay text", async ({ code, panel, page, model }) => {
  const name = "$(zap) <b id=out>x</b> [y](command:tine.new)";
  const file = "$(zap) <b id=out>.txt";
  await model.script(call("Write", { file_path: code.path(file), content: "text\n" }), { say: "Written." });
  await panel.send(`/rename ${name}`);
  await panel.sees("header .name", name);
  await panel.send("write it");
  await panel.sees(".approval .title", file);
  await panel.approve();
  await panel.answered("Written.");
  await panel.sees(".tool .heading", file);
  assert.equal(await panel.locator("#out, [href^=command]").count(), 0);

  for (const [command, text] of [
    ["Resume Session…", name],
    ["Show Branches", name],
    ["Show Changes", file],
  ]) {
    await code.command(`Tine: ${command}`);
    await sees(code.rows, text);
    assert.equal(await page.locator("#out, .quick-input-widget .codicon-zap").count(), 0);
    await page.keyboard.press("Escape");
    await gone(code.quickInput);
  }
});

story("a message can be copied, pinned and branched from", async ({ panel, page, model }) => {
  await model.script({ say: "An **early** answer." }, { say: "A late answer." }, { say: "Another way." });
  await panel.ask("first", "early");
  await panel.ask("second", "late");
  const early = panel.locator(".answer").first();
  await early.hover();
  await early.getByRole("button", { name: "Copy" }).click();
  await becomes(() => page.evaluate(() => navigator.clipboard.readText()), "An **early** answer.");
  await panel.act("early", "pin");
  await panel.sees(".answer .mark", "Pinned");

  await panel.act("early", "branch");
  await becomes(() => panel.texts("prompt"), ["first"]);
  await panel.ask("instead", "Another way.");
  assert.doesNotMatch((await model.turns()).at(-1), /A late answer/);
});

story("a server that keeps dying says how to start it again", async ({ code, panel, page, model }) => {
  const pid = await watchServer(code);
  const gaveUp = page.locator(".notification-toast").filter({ hasText: "will not be restarted" });
  for (let crashes = 0; !(await gaveUp.isVisible()); crashes++) {
    await model.script({ say: `Up ${crashes}.` });
    await panel.ask("alive?", `Up ${crashes}.`);
    const killed = pid();
    process.kill(killed, "SIGKILL");
    await becomes(async () => (pid() > 0 && pid() !== killed) || gaveUp.isVisible(), true);
  }
  await panel.send("and now?");
  await panel.sees(".note.error", "Restart Server");
  const dead = pid();
  await code.command("Tine: Restart Server");
  await becomes(() => pid() !== dead, true);
  await panel.ask("and now?", "OK.");
  await code.recover();
});
