// Which folder a new session works in.

import { homedir } from "node:os";
import { basename } from "node:path";
import * as vscode from "vscode";

let lastActive: vscode.Uri | undefined;

/** The root of the file last in front, else the first root, else the home folder. */
export function activeRoot(): string {
  const uri = vscode.window.activeTextEditor?.document.uri;
  if (uri && vscode.workspace.getWorkspaceFolder(uri)) lastActive = uri;
  const root =
    (lastActive && vscode.workspace.getWorkspaceFolder(lastActive)) ?? vscode.workspace.workspaceFolders?.[0];
  return root?.uri.fsPath ?? homedir();
}

export function rootAt(folder: string): vscode.WorkspaceFolder | undefined {
  return vscode.workspace.workspaceFolders?.find(({ uri }) => uri.fsPath === folder);
}

/** A name for the header, unless the folder is the window's only one. */
export function rootLabel(folder: string): string | undefined {
  const root = rootAt(folder);
  if (root) return vscode.workspace.workspaceFolders?.length === 1 ? undefined : root.name;
  return folder === homedir() ? "~" : basename(folder);
}

export async function pickRoot(): Promise<string | undefined> {
  if (!vscode.workspace.workspaceFolders?.length) {
    await vscode.commands.executeCommand("vscode.openFolder");
    return undefined;
  }
  const root = await vscode.window.showWorkspaceFolderPick({ placeHolder: "Start a session in which folder?" });
  return root?.uri.fsPath;
}
