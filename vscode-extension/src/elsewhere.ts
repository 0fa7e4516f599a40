// Hands a session of another project to the window that has that project's folder open.

import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { present } from "./outcome";
import type { Elsewhere } from "./protocol";
import type { Tine } from "./tine";

/** A file, because a new window can start before VS Code has passed the global state on to it. */
const handoff = (tine: Tine) => join(tine.storage, "elsewhere.json");

export async function openElsewhere(tine: Tine, elsewhere: Elsewhere): Promise<void> {
  await mkdir(tine.storage, { recursive: true });
  await writeFile(handoff(tine), JSON.stringify(elsewhere));
  if (await resumeHandedOver(tine)) return;
  const forceNewWindow = Boolean(vscode.workspace.workspaceFolders?.length);
  await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(elsewhere.folder), { forceNewWindow });
}

/** Returns whether a session was waiting for this window. */
export async function resumeHandedOver(tine: Tine): Promise<boolean> {
  if (!vscode.workspace.isTrusted || !existsSync(handoff(tine))) return false;
  const { folder, sessionId } = JSON.parse(await readFile(handoff(tine), "utf8")) as Elsewhere;
  if (!vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder))) return false;
  await rm(handoff(tine), { force: true });
  const pane = tine.panes.sideBar;
  const request = tine.server.request("tine/resume", { workspace: folder, sessionId });
  await present(pane, await pane.track(request.then((open) => ({ open }))), sessionId);
  return true;
}
