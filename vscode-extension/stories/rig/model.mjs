// The scripted model. tests/README.md describes its steps.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export const call = (name, input) => ({ calls: [{ name, input }] });
export const bash = (command) => call("Bash", { command });
/** Makes a prompt the title of its session. */
export const titled = (prompt) => ({ kind: "title", when: prompt, say: prompt });

export async function startModel() {
  const child = spawn(process.env.TINE_SCRIPTED_MODEL, { stdio: ["pipe", "pipe", "inherit"] });
  const [url] = await once(createInterface(child.stdout), "line");
  const send = async (method, route, body) => {
    const response = await fetch(url + route, { method, body: body && JSON.stringify(body) });
    assert.ok(response.ok, `${route} answered ${response.status}`);
    return response;
  };
  const requests = async (kind) => {
    const all = await (await send("GET", "/requests")).json();
    return all.filter((request) => !kind || request.kind === kind);
  };
  return {
    url,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "test-key", ANTHROPIC_MODEL: "scripted" },
    script: (...steps) => send("POST", "/script", steps),
    release: (gate) => send("POST", `/release/${gate}`),
    reset: () => send("POST", "/reset"),
    takeRefusals: async () => (await send("DELETE", "/refusals")).json(),
    /** The messages of each turn's request, as JSON text. */
    turns: async () => (await requests("turn")).map(({ raw }) => JSON.stringify(JSON.parse(raw).messages)),
    requests,
    stop: () => child.stdin.end(),
  };
}
