// An MCP server on stdio that misbehaves when asked. It notes what it hears in the file NOTES.
// With GATE, it says nothing until that file exists. With MODERN, it knows only revision 2026-07-28.

import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { NOTES, GATE, MODERN } = process.env;
const note = (line) => NOTES && appendFileSync(NOTES, `${line}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (text) => ({ content: [{ type: "text", text }] });
const never = new Promise(() => {});

let subscription;
let reads = 0;

async function repeat(piece) {
  for (;;) await new Promise((written) => process.stdout.write(piece, written));
}

const tools = {
  echo: ({ message }) => text(`echo: ${message}`),
  environment: () => text(JSON.stringify(process.env)),
  rounds: (_, state) => (state ? text(`after ${state}`) : { resultType: "input_required", requestState: "round 1" }),
  fail: () => ({ ...text("it went wrong"), isError: true }),
  long: () => text("x".repeat(300_000)),
  huge: () => text("x".repeat(17 << 20)),
  hang: () => never,
  die: () => {
    process.stderr.write("out of cheese\n", () => process.exit(3));
    return never;
  },
  noise: () => repeat("not JSON\n".repeat(1000)),
  endless: () => repeat("x".repeat(1 << 20)),
  grow: () => {
    tools.grown = () => text("I am new");
    if (!MODERN || subscription) send({ method: "notifications/tools/list_changed", params: subscription });
    return text("done");
  },
};

const capabilities = { tools: { listChanged: true }, ...(MODERN && { resources: {} }) };
const serverInfo = { name: "mock", version: "1" };
const describe = (name) => ({ name, description: `The ${name} tool.`, inputSchema: { type: "object" } });
const methods = {
  "tools/list": () => ({ tools: Object.keys(tools).map(describe) }),
  "tools/call": (params) => tools[params.name](params.arguments, params.requestState),
  ...(MODERN
    ? {
        "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities, ttlMs: 0, cacheScope: "private" }),
        "resources/read": ({ uri }) => ({
          contents: [{ uri, text: `read ${++reads}` }],
          ttlMs: 1e6,
          cacheScope: "private",
        }),
        "subscriptions/listen": ({ notifications }, id) => {
          subscription = { _meta: { "io.modelcontextprotocol/subscriptionId": id } };
          send({ method: "notifications/subscriptions/acknowledged", params: { ...subscription, notifications } });
          return never;
        },
      }
    : {
        initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo, instructions: "Be kind." }),
      }),
};

note(`pid ${process.pid}`);
while (GATE && !existsSync(GATE)) await sleep(20);
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  note(`${method} ${params?.name ?? ""}`);
  if (id === undefined) return;
  if (!methods[method]) return send({ id, error: { code: -32601, message: `no ${method} here` } });
  send({ id, result: { ...(MODERN && { resultType: "complete" }), ...(await methods[method](params, id)) } });
});
