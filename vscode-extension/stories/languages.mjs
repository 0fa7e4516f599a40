// TypeScript's own language server, and the user's place in the editor.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { bash, call } from "./rig/model.mjs";
import { story } from "./rig/story.mjs";
import { eventually, gone, sees } from "./rig/wait.mjs";

const CART = "export function total(prices: number[]) {\n  return prices.length;\n}\n";
const SHOP =
  'import { total } from "./cart";\r\nexport function pay() {\r\n  return ["😀", total([1])];\r\n}\r\noldMistake;\r\n';

const lsp = (operation, more) => ({ name: "LSP", input: { operation, filePath: "ts/cart.ts", ...more } });

/** The last message of each request of a turn. */
async function told(model) {
  return (await model.turns()).map((messages) => JSON.stringify(JSON.parse(messages).at(-1)));
}

story("TypeScript answers and renames, and a broken caller is told", async ({ code, panel, page, model }) => {
  code.write("ts/tsconfig.json", '{ "compilerOptions": { "lib": ["es5"], "types": [] } }\n');
  code.write("ts/cart.ts", CART);
  code.write("ts/shop.ts", SHOP);
  code.write("ts/untidy.ts", "export const  a=1;\n");
  await code.openFile("cart.ts");
  const questions = ["findReferences", "hover", "incomingCalls", "documentSymbol", "workspaceSymbol"];
  await model.script(
    {
      calls: [
        ...questions.map((operation) => lsp(operation, { symbol: "total" })),
        lsp("goToDefinition", { filePath: "ts/shop.ts", line: 3, character: 16 }),
        lsp("outgoingCalls", { filePath: "ts/shop.ts", symbol: "pay" }),
        lsp("codeAction", { symbol: "total" }),
      ],
    },
    { calls: [lsp("rename", { symbol: "total", newName: "addUp" })] },
    { calls: [lsp("format", { filePath: "ts/untidy.ts" })] },
    call("Edit", { file_path: "ts/cart.ts", old_string: "number[]", new_string: "number[], tax: number" }),
    bash("sed -i.bak s/addUp/other/ ts/cart.ts"),
    { say: "Over." },
  );
  await panel.send("rename it");
  await sees(panel.approval, "Change 2 files?");
  await code.picture("rename");
  await panel.approval.getByRole("button", { name: /Allow all edits/ }).click();
  await panel.answered("Over.");

  assert.equal(code.read("ts/shop.ts"), SHOP.replaceAll("total", "addUp"));
  assert.equal(code.read("ts/untidy.ts"), "export const a = 1;\n");
  const [, answers, renamed, , edited, replaced] = await told(model);
  for (const part of [
    "ts/shop.ts:3:16: return",
    "function total(prices: number[]): number",
    "ts/shop.ts:3:16 (in pay)",
    "1:17 (function total)",
    "ts/cart.ts:1:17: export function total",
    "ts/cart.ts:1:17 (total)",
    "Convert named export to default export",
  ]) {
    assert.ok(answers.includes(part), `no ${part} in ${answers}`);
  }
  assert.doesNotMatch(renamed, /roblems/);
  assert.match(edited, /New problems since your changes:\\nts\/shop.ts:3: Expected 2 arguments/);
  assert.match(replaced, /ts\/shop.ts:1: Module .* has no exported member 'addUp'/);
  assert.doesNotMatch(edited + replaced, /oldMistake/);
  await gone(page.locator(".tab").filter({ hasText: "shop.ts" }));
  await code.command("View: Close All Editors");
  rmSync(code.path("ts"), { recursive: true });
});

story("a prompt carries the cursor, and can mention the terminal", async ({ code, panel, page, model }) => {
  code.write("place.py", "def total(prices):\n    return len(prices)\n");
  await model.script({ say: "It counts." }, { say: "It failed." });
  await code.openFile("place.py");
  await code.editor.click();
  for (const key of ["Control+Home", "ArrowDown"]) await page.keyboard.press(key);
  await panel.sees(".composer .chip", "place.py:2 in total");
  await panel.ask("what does this function do?", "It counts.");
  await code.picture("cursor");

  await panel.button("Remove place.py:2 in total").click();
  await code.command("Terminal: Create New Terminal");
  await page.locator(".terminal-command-decoration").first().waitFor();
  await page.keyboard.type("echo the build $((40 + 2)) failed\n");
  await page.locator(".terminal-command-decoration.codicon-terminal-decoration-success").first().waitFor();
  await panel.ask("why? @terminal now", "It failed.");
  const [first, second] = await told(model);
  assert.match(first, /place.py:2, in total \(lines 1-2\)/);
  assert.match(second, /the build 42 failed/);
  assert.doesNotMatch(second, /cursor|u001b/);
  await code.command("Terminal: Kill All Terminals");
});

story("Ask in Branch twice gives two branches of the main session", async ({ code, panel, page, model }) => {
  code.write("twice.txt", "a line\n");
  await model.script({ say: "Main." }, { say: "First answer." }, { say: "Second answer." });
  await panel.ask("main work", "Main.");
  for (const which of ["First", "Second"]) {
    await code.openFile("twice.txt");
    await code.editor.first().click();
    for (const key of ["Control+a", "Control+k", "b"]) await page.keyboard.press(key);
    await code.enter("Ask in Branch", `${which} question?`);
    await eventually(async () => {
      assert.deepEqual(await (await code.panel("tab")).texts("answer"), ["Main.", `${which} answer.`]);
    });
  }
  assert.doesNotMatch((await model.turns()).at(-1), /First question/);
});
