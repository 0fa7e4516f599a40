// `tine/open` and `tine/forward`: lets the server ask the language features that VS Code has from other extensions.

import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { PROVIDERS, symbolsOf } from "./providers";
import type { ForwardParams, Forwarded, OpenFile, OpenFiles, OpenParams } from "./protocol";
import { isTypeScript, typeScriptProblems } from "./typescript";

const RELOAD_MS = 3000;
const POLL_MS = 25;
const DIAGNOSTIC = "textDocument/diagnostic";
/** An extension needs a moment to start after the first file in its language is opened. */
const ACTIVATION_MS = 1500;

export class Languages implements vscode.Disposable {
  /** VS Code watches only the workspace, and a worktree lies outside it. */
  private readonly watchers = new Map<string, vscode.Disposable>();
  /** Whether some extension has ever given symbols for a language. */
  private readonly served = new Map<string, boolean>();
  private readonly listener = vscode.workspace.onDidCloseTextDocument(({ uri }) => {
    this.watchers.get(uri.toString())?.dispose();
    this.watchers.delete(uri.toString());
  });

  dispose(): void {
    vscode.Disposable.from(this.listener, ...this.watchers.values()).dispose();
  }

  async open({ uris, methods }: OpenParams): Promise<OpenFiles> {
    return { files: await Promise.all(uris.map((uri) => this.openOne(vscode.Uri.parse(uri), methods))) };
  }

  async forward({ uri, method, params }: ForwardParams): Promise<Forwarded> {
    const provider = PROVIDERS[method];
    if (!provider) throw new Error(`VS Code has no ${method}.`);
    // VS Code closes documents that no tab shows when there are many.
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    return { result: (await provider(document, params as never)) ?? undefined };
  }

  private async openOne(uri: vscode.Uri, methods: string[]): Promise<OpenFile> {
    const name = uri.toString();
    const fresh = !vscode.workspace.textDocuments.some((document) => document.uri.toString() === name);
    const file: OpenFile = { uri: name, fresh, hidden: !hasTab(name), servers: [] };
    // A file that is gone or is not text has no server.
    const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
    if (!document || document.languageId === "plaintext") return file;
    this.watch(uri);
    if (!(await catchUp(document))) return file;
    // Until it has loaded the project, TypeScript answers from the one file alone. This answer waits for that.
    const canPull = isTypeScript(document) && (await typeScriptProblems(document)) !== undefined;
    const unsure = !canPull && !(await this.isServed(document));
    const offered = methods.filter((method) => method in PROVIDERS && (canPull || method !== DIAGNOSTIC));
    const server = { id: "vscode", name: `for ${document.languageId}`, encoding: "utf-16", methods: offered, unsure };
    return { ...file, servers: [server] };
  }

  /** VS Code does not say which languages have a server, but nearly every server gives symbols. */
  private async isServed(document: vscode.TextDocument): Promise<boolean> {
    const { languageId } = document;
    const deadline = Date.now() + (this.served.has(languageId) ? 0 : ACTIVATION_MS);
    while (!this.served.get(languageId)) {
      const found = (await symbolsOf(document)).length > 0;
      this.served.set(languageId, found || this.served.get(languageId) === true);
      if (found || Date.now() >= deadline) return found;
      await sleep(ACTIVATION_MS / 10);
    }
    return true;
  }

  private watch(uri: vscode.Uri): void {
    if (vscode.workspace.getWorkspaceFolder(uri) || this.watchers.has(uri.toString())) return;
    const pattern = new vscode.RelativePattern(vscode.Uri.joinPath(uri, ".."), basename(uri.fsPath));
    this.watchers.set(uri.toString(), vscode.workspace.createFileSystemWatcher(pattern));
  }
}

function hasTab(uri: string): boolean {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri);
}

/** VS Code reloads a document a moment after its file has changed. False if the file is gone. */
async function catchUp(document: vscode.TextDocument): Promise<boolean> {
  const plain = (text: string) => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const deadline = Date.now() + RELOAD_MS;
  while (!document.isDirty && document.encoding.startsWith("utf8")) {
    const saved = await readFile(document.uri.fsPath, "utf8").catch(() => undefined);
    if (saved === undefined) return false;
    if (plain(saved) === plain(document.getText())) break;
    if (Date.now() > deadline) throw new Error(`VS Code has not loaded the new text of ${document.uri.fsPath}.`);
    await sleep(POLL_MS);
  }
  return true;
}
