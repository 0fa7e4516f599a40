// Diffs that follow the files. A side's URI holds the command that gives its text, so it also outlasts a reload.

import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import { openDiffs } from "./documents";
import { detach } from "./errors";
import type { FileDiff } from "./protocol";
import type { Tine } from "./tine";

const SCHEME = "tine-diff";
/** Changes come in bursts, and each refresh reads the files. */
const PAUSE_MS = 200;

interface Source {
  sessionId: string | undefined;
  command: string;
}
type Query = Source & { side: "before" | "after" };

const queryOf = (uri: vscode.Uri) => JSON.parse(uri.query) as Query;
const keyOf = ({ sessionId = "", command }: Source) => `${sessionId} ${command}`;

export class LiveDiffs implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly fetched = new Map<string, Promise<FileDiff[]>>();
  private readonly subscriptions: vscode.Disposable;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly tine: Tine) {
    this.subscriptions = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidSaveTextDocument(() => this.refreshSoon()),
      tine.commandRan.event(() => this.refreshSoon()),
      tine.sessions.onChange((change) => {
        if (change.kind !== "update" || change.update.changedFiles) this.refreshSoon();
      }),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  async show(diffs: FileDiff[], source: Source): Promise<void> {
    this.fetched.set(keyOf(source), Promise.resolve(diffs));
    this.redraw();
    const side = (path: string, name: Query["side"]) =>
      vscode.Uri.file(path).with({ scheme: SCHEME, query: JSON.stringify({ ...source, side: name }) });
    await openDiffs(
      diffs.map(({ path }) => [side(path, "before"), side(path, "after")]),
      "changes",
    );
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const diff = await this.diffAt(uri);
    if (diff) return diff[queryOf(uri).side] ?? "";
    // With no change left, both sides are the file as it is. One that the session had made is gone again.
    return readFile(uri.fsPath, "utf8").catch(() => "");
  }

  private async diffAt(uri: vscode.Uri): Promise<FileDiff | undefined> {
    const { sessionId, command } = queryOf(uri);
    const key = keyOf({ sessionId, command });
    const diffs =
      this.fetched.get(key) ??
      this.tine.server.request("tine/command", { sessionId, command }).then((outcome) => outcome.diffs ?? []);
    this.fetched.set(key, diffs);
    return (await diffs).find(({ path }) => vscode.Uri.file(path).fsPath === uri.fsPath);
  }

  private refreshSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.fetched.clear();
      this.redraw();
      detach(this.closeEmptyTabs());
    }, PAUSE_MS);
  }

  private redraw(): void {
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) this.changed.fire(uri);
  }

  private async closeEmptyTabs(): Promise<void> {
    for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
      if (!(tab.input instanceof vscode.TabInputTextDiff) || tab.input.modified.scheme !== SCHEME) continue;
      // The command fails once its session is deleted, and then there is nothing to show either.
      const diff = await this.diffAt(tab.input.modified).catch(() => undefined);
      const isOpen = vscode.window.tabGroups.all.some(({ tabs }) => tabs.includes(tab));
      if (!diff && isOpen) await vscode.window.tabGroups.close(tab, true);
    }
  }
}
