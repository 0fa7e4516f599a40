// An MCP server on loopback behind OAuth: discovery, registration, PKCE, and refresh tokens that work once.
// It prints its port, then a line for each request. At /open it needs no log-in, and its tools flood.

import { createHash, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const FLOOD = Symbol("flood");
const issued = { access: new Set(), refresh: new Set(), codes: new Map() };

function grant() {
  const [access, refresh] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
  issued.access.add(access);
  issued.refresh.add(refresh);
  return [200, { access_token: access, refresh_token: refresh, token_type: "Bearer", expires_in: 3600 }];
}

function mcp({ request, base, body }, open = false) {
  if (!open && !issued.access.has(request.headers.authorization?.replace("Bearer ", ""))) {
    return [401, {}, { "www-authenticate": `Bearer resource_metadata="${base}/.well-known/oauth-protected-resource"` }];
  }
  if (request.method !== "POST") return [405, {}];
  const { id, method, params } = JSON.parse(body);
  if (id === undefined) return [202];
  const results = {
    initialize: {
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "mock", version: "1" },
    },
    "tools/list": { tools: ["whoami", "expire", "revoke"].map((name) => ({ name, inputSchema: { type: "object" } })) },
    "tools/call": { content: [{ type: "text", text: "a member" }] },
  };
  if (open && method === "tools/call") return [FLOOD];
  if (["expire", "revoke"].includes(params?.name)) issued.access.clear();
  if (params?.name === "revoke") issued.refresh.clear();
  return [200, { jsonrpc: "2.0", id, result: results[method] }];
}

const routes = {
  "/mcp": mcp,
  "/other": mcp,
  "/open": (visit) => mcp(visit, true),
  "/moved": ({ base }) => [307, {}, { location: `${base.replace("127.0.0.1", "localhost")}/mcp` }],
  "/.well-known/oauth-protected-resource": ({ base }) => [
    200,
    { resource: `${base}/mcp`, authorization_servers: [base] },
  ],
  "/.well-known/oauth-authorization-server": ({ base }) => [
    200,
    {
      issuer: base,
      authorization_endpoint: `${base}/authorize`,
      token_endpoint: `${base}/token`,
      registration_endpoint: `${base}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
    },
  ],
  "/register": ({ body }) => [201, { ...JSON.parse(body), client_id: "registered" }],
  "/authorize": ({ query }) => {
    const code = randomUUID();
    issued.codes.set(code, query.get("code_challenge"));
    return [302, {}, { location: `${query.get("redirect_uri")}?code=${code}&state=${query.get("state")}` }];
  },
  "/token": ({ body }) => {
    const form = new URLSearchParams(body);
    const challenge = createHash("sha256")
      .update(`${form.get("code_verifier")}`)
      .digest("base64url");
    const valid = issued.refresh.delete(form.get("refresh_token")) || issued.codes.get(form.get("code")) === challenge;
    return valid ? grant() : [400, { error: "invalid_grant" }];
  },
};

async function flood(response) {
  const notice = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: "noise" } };
  const events = `data: ${JSON.stringify(notice)}\n\n`.repeat(1000);
  response.writeHead(200, { "content-type": "text/event-stream" });
  while (!response.destroyed) await new Promise((written) => response.write(events, written));
}

const server = createServer(async (request, response) => {
  const base = `http://127.0.0.1:${server.address().port}`;
  const { pathname, searchParams: query } = new URL(request.url, base);
  console.log(`${pathname} ${request.headers.authorization ?? "anonymous"}`);
  const [status, json, headers] = routes[pathname]?.({ request, base, query, body: await text(request) }) ?? [404, {}];
  if (status === FLOOD) return flood(response);
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
});
server.listen(0, "127.0.0.1", () => console.log(`${server.address().port} is the port`));
