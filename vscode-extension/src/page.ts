// A pane's webview: its HTML, its content security policy, and the messages to and from it.

import * as vscode from "vscode";
import type { FromPage, ToPage } from "./messages";

export class Page {
  private webview: vscode.Webview | undefined;
  private ready = false;
  private held: ToPage[] = [];

  constructor(
    private readonly extension: vscode.Uri,
    private readonly receive: (message: FromPage) => void,
  ) {}

  attach(webview: vscode.Webview, place: "side" | "tab"): void {
    const assets = vscode.Uri.joinPath(this.extension, "dist", "view");
    this.webview = webview;
    this.ready = false;
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    webview.onDidReceiveMessage((message: FromPage) => {
      this.ready ||= message.type === "ready";
      this.receive(message);
      if (message.type === "ready") for (const held of this.held.splice(0)) this.post(held);
    });
    webview.html = html(webview, assets, place);
  }

  detach(): void {
    this.webview = undefined;
    this.ready = false;
  }

  /** For state, which a page that is still loading gets whole once it is ready. */
  draw(message: ToPage): void {
    if (this.ready) void this.webview?.postMessage(message);
  }

  /** For what is said only once: it waits for the page. */
  post(message: ToPage): void {
    if (this.ready) this.draw(message);
    else this.held.push(message);
  }
}

function html(webview: vscode.Webview, assets: vscode.Uri, place: string): string {
  const nonce = crypto.randomUUID();
  const url = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    // With no policy to vouch for a string, `innerHTML` and its kin throw.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Tine</title>
    <link rel="stylesheet" href="${url("main.css")}">
  </head>
  <body class="${place}"><script nonce="${nonce}" src="${url("main.js")}"></script></body>
</html>`;
}
