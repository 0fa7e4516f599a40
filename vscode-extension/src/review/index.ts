// Reviewing a session's changes in place: asks the server what is left, and has it drawn in the panes and the editors.

import * as vscode from "vscode";
import { detach } from "../errors";
import type { Pane } from "../pane";
import type { Tine } from "../tine";
import { registerReviewCommands } from "./commands";
import { Marks } from "./marks";

/** Gathers keystrokes, and the files of one command, into one request. */
const PAUSE_MS = 100;

export class InPlaceReview implements vscode.Disposable {
  private readonly marks = new Marks();
  private readonly registered: vscode.Disposable;
  /** Set until the answers are drawn, so that only one round of requests is under way. */
  private timer: NodeJS.Timeout | undefined;
  /** Something has changed since the last requests were sent. */
  private outdated = false;

  constructor(private readonly tine: Tine) {
    const refresh = () => this.refresh();
    const fileChanged = ({ scheme }: vscode.Uri) => {
      if (scheme === "file" && tine.panes.all.some(({ sessionId }) => sessionId)) this.refresh();
    };
    const watcher = vscode.workspace.createFileSystemWatcher("**");
    this.registered = vscode.Disposable.from(
      this.marks,
      registerReviewCommands(tine),
      watcher,
      watcher.onDidChange(fileChanged),
      watcher.onDidCreate(fileChanged),
      watcher.onDidDelete(fileChanged),
      vscode.workspace.onDidChangeTextDocument(({ document }) => fileChanged(document.uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => fileChanged(uri)),
      vscode.window.onDidChangeVisibleTextEditors(refresh),
      tine.panes.changed.event(refresh),
      tine.commandRan.event(refresh),
      tine.sessions.onChange((change) => {
        if (change.kind !== "update" || change.update.review || change.ended) this.refresh();
      }),
    );
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.registered.dispose();
  }

  refresh(): void {
    this.outdated = true;
    this.timer ??= setTimeout(() => {
      const drawn = this.drawAll().finally(() => {
        this.timer = undefined;
        if (this.outdated) this.refresh();
      });
      detach(drawn);
    }, PAUSE_MS);
  }

  private async drawAll(): Promise<void> {
    this.outdated = false;
    await Promise.all(this.tine.panes.all.map((pane) => this.draw(pane)));
  }

  /** The editors have the marks of the active pane's session. */
  private async draw(pane: Pane): Promise<void> {
    const { server, panes } = this.tine;
    const { sessionId } = pane;
    const files = vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === "file");
    const paths = pane === panes.active ? [...new Set(files.map(({ document }) => document.uri.fsPath))] : [];
    // If the session cannot be read, its pane says so already.
    const review = sessionId
      ? await server.request("tine/review", { sessionId, paths }).catch(() => undefined)
      : undefined;
    if (pane.sessionId !== sessionId) return;
    pane.page.draw({ type: "changes", review: review && { ...review, marks: [] } });
    if (pane !== panes.active) return;
    this.marks.show(review?.marks ?? []);
    const withHunks = review?.marks.filter(({ hunks }) => hunks.length > 0).map(({ path }) => path);
    await vscode.commands.executeCommand("setContext", "tine.filesWithHunks", withHunks ?? []);
    await vscode.commands.executeCommand("setContext", "tine.hasChanges", Boolean(review?.files.length));
  }
}
