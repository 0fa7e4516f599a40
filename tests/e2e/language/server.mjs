// A language server that follows the script in its argument:
//   answers   the result for each method, in which ROOT stands for the project's URI
//   mute      the methods that it never answers
//   exitAt    the method at which it exits
//   touch     a file that it appends a line to before it answers a rename
//   encoding  what its columns count
//   reportMs  how long it takes to report each line that holds BAD. It reports a file as clean when it is opened.
// A hover gives back the position that was asked about.

import { appendFileSync } from "node:fs";

const script = JSON.parse(process.argv[2]);
const providers = ["hover", "rename", "references", "codeAction", "documentFormatting"];
const capabilities = Object.fromEntries(providers.map((name) => [`${name}Provider`, true]));
let root;

function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message }).replaceAll("ROOT", root);
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function report({ textDocument, contentChanges }) {
  const lines = (contentChanges?.[0] ?? textDocument).text.split("\n");
  const diagnostics = lines.flatMap((text, line) => {
    const start = { line, character: 0 };
    return text.includes("BAD") ? [{ range: { start, end: start }, message: `wrong: ${text}` }] : [];
  });
  const params = { uri: textDocument.uri, diagnostics };
  if (!contentChanges) send({ method: "textDocument/publishDiagnostics", params: { ...params, diagnostics: [] } });
  setTimeout(() => send({ method: "textDocument/publishDiagnostics", params }), script.reportMs ?? 0);
}

function receive({ id, method, params }) {
  if (method === script.exitAt) process.exit(1);
  if (method === "textDocument/didOpen" || method === "textDocument/didChange") report(params);
  if (id === undefined || script.mute?.includes(method)) return;
  if (method === "initialize") {
    root = params.rootUri;
    return send({ id, result: { capabilities: { ...capabilities, positionEncoding: script.encoding } } });
  }
  if (method === "textDocument/hover") return send({ id, result: { contents: JSON.stringify(params.position) } });
  if (method === "textDocument/rename" && script.touch) appendFileSync(script.touch, "meanwhile\n");
  send({ id, result: script.answers?.[method] ?? null });
}

let pending = Buffer.alloc(0);
for await (const piece of process.stdin) {
  pending = Buffer.concat([pending, piece]);
  for (let header; (header = /^Content-Length: (\d+)\r\n\r\n/.exec(pending.toString("latin1")));) {
    const end = header[0].length + Number(header[1]);
    if (pending.length < end) break;
    receive(JSON.parse(pending.subarray(header[0].length, end)));
    pending = pending.subarray(end);
  }
}
