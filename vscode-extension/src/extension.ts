// The entry point: wires the server, the panes and the editor together.

import * as vscode from "vscode";
import { watchHiddenTurns } from "./attention";
import { registerCommands } from "./commands";
import { resumeHandedOver } from "./elsewhere";
import { detach } from "./errors";
import { showGauge } from "./gauge";
import { showRunning } from "./running";
import { Tine } from "./tine";
import { SessionTree } from "./tree";

let running: Tine | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const tine = (running = new Tine(context));
  const { panes } = tine;
  const tree = new SessionTree(tine);
  const drawEditorState = () => {
    for (const pane of panes.all) {
      pane.drawSelection();
      pane.drawRoot();
    }
  };
  const drawWelcomes = () => {
    for (const pane of panes.all) pane.refreshWelcome();
  };
  const start = () => {
    panes.restoreSideBar();
    tine.server.start();
    detach(resumeHandedOver(tine));
  };
  context.subscriptions.push(
    tree,
    registerCommands(tine, tree),
    showGauge(tine),
    showRunning(tine),
    watchHiddenTurns(tine),
    tine.server.onStart(drawWelcomes),
    panes.changed.event(drawEditorState),
    tine.server.onFailedStart(drawWelcomes),
    vscode.window.onDidChangeTextEditorSelection(drawEditorState),
    vscode.window.onDidChangeActiveTextEditor(drawEditorState),
    vscode.window.onDidChangeVisibleTextEditors(drawEditorState),
    vscode.workspace.onDidChangeWorkspaceFolders(drawEditorState),
    vscode.workspace.onDidGrantWorkspaceTrust(start),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused) detach(resumeHandedOver(tine));
    }),
  );
  detach(tine.documents.closeLeftovers());
  if (vscode.workspace.isTrusted) start();
}

export async function deactivate(): Promise<void> {
  await running?.server.stop();
}
