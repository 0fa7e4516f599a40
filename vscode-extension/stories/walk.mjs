// A new user's first hour, typed into the panel.

import assert from "node:assert/strict";
import { bash } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { becomes, gone, sees } from "./rig/wait.mjs";

story("a session is named, branched, cleared, compacted, rewound and exported", async ({ code, panel, model }) => {
  const large = (n) =>
    code.write(`lib/${n}.js`, `// A line of file ${n}, which is long enough to count.\n`.repeat(400));
  const calls = [1, 2, 3, 4].map((n) => ({ name: "Read", input: { file_path: large(n) } }));
  await model.script({ say: "The first answer." }, { say: "In the branch." }, { calls }, { say: "Read all four." });
  await panel.send("/rename tour");
  await panel.sees("header .name", "tour");
  await panel.ask("how does it work?", "The first answer.");

  await panel.send("/branch detour");
  await panel.sees("header .name", "detour");
  await panel.ask("and otherwise?", "In the branch.");
  await panel.send("/tree");
  await code.pick(/^tour/);
  await becomes(() => panel.texts("answer"), ["The first answer."]);
  await panel.send("/clear");
  await gone(panel.locator(".item"));
  await panel.button("Go back to it").click();
  await panel.sees(".answer", "The first answer.");

  await panel.ask("read the files", "Read all four.");
  await panel.ask("thanks", "OK.");
  await panel.send("/compact keep the API");
  await panel.sees(".compaction.done", "Compacted");
  await model.script(bash("rm lib/1.js"), { say: "Removed." });
  await panel.send("remove one");
  await panel.approve();
  await panel.answered("Removed.");
  await panel.send("/rewind");
  for (const row of ["remove one", /code and conversation/, /^Rewind code/]) await code.pick(row);
  await becomes(() => panel.input.inputValue(), "remove one");
  assert.match(code.read("lib/1.js"), /file 1/);

  await panel.send("/export");
  await code.pick("Markdown file");
  await code.enter(/file|name|save/i, "tour.md");
  await panel.ready();
  await panel.frame.getByRole("link", { name: "tour.md" }).click();
  await sees(code.editor, /The.first.answer/);
  await panel.send("/help");
  await becomes(() => panel.locator(".note:last-child").evaluate((note) => note.getBoundingClientRect().top > 0), true);
});
